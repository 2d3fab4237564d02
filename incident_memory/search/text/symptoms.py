"""Words for what is wrong, as opposed to what it is wrong with. Those on one line can stand for one another."""

from incident_memory.search.text.terms import count_terms

_KINDS = """
    down outage unavailable unreachable offline downtime inaccessible unresponsive
    slow slowness latency sluggish delay lag degraded
    timeout timed deadline hang hung
    stuck stall halt frozen freeze blocked pending waiting backlog
    crash crashloop crashloopbackoff restart die died dying killed terminated panic segfault
    oom oomkilled memory ram
    cpu load overload saturated saturation throttled
    disk space storage filesystem diskspace
    full exhausted exceeded quota limit capacity insufficient
    missing gone disappeared deleted lost removed destroyed vanished
    denied forbidden rejected refused unauthorized 403 401
    expired expiry expiration
    corrupt corruption inconsistent inconsistency mismatch
    leak leaked exposed compromised malicious
    unhealthy unready notready
    evicted eviction
    duplicate twice
    stale outdated
    500 502 503 504 5xx
"""
_GROUPS = [
    tuple(term for word in line.split() for term in list(count_terms(word))[-1:])
    for line in _KINDS.strip().splitlines()
]
SYNONYMS = {term: group for group in _GROUPS for term in group}
VAGUE = frozenset(
    count_terms(
        "fail failure error err broken problem issue high low not no cannot unable cant bad wrong alert critical"
    )
)
"""They say that something is wrong, and never what."""
