"""Words that say that something is wrong, and never what."""

from incident_memory.search.text.terms import count_terms

BOILERPLATE = list(
    count_terms(
        """incident issue problem disruption outage degraded degradation performance availability service system
        multiple various customer user impact impacted affect affected experiencing seeing investigating investigation
        report currently continue update identified monitoring mitigated mitigation resolved recovery operating normally
        thank patience understanding addressed detailed root cause analysis shared soon available
        alert page triggered acknowledged escalated untitled unknown"""
    )
)
CALENDAR = list(
    count_terms(
        "january february march april may june july august september october november december utc "
        + " ".join(f"{number} {number:02}" for number in [*range(100), *range(2000, 2100)])
    )
)
"""They say when, and never what."""
