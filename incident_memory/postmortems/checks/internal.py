"""Names that mean nothing to a customer, or that a customer should not learn."""

import re

from incident_memory.postmortems.record import Record

STAND_IN = "an internal system"
_TECHNICAL = "api|svc|srv|db|prod|staging|worker|service|gateway|proxy|cache|queue|cluster|primary|replica|lb|k8s"
_SHAPES = (
    r"https?://[^\s)]*(?:internal|corp|\.local|grafana|kibana|pagerduty|atlassian|slack\.com|runbook|wiki)[^\s)]*",
    r"[\w.-]{1,100}\.(?:internal|local|corp|svc|lan)(?:\.[\w-]+)*",
    r"\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?",
    r"(?!(?:UTC|GMT|UTF|ISO|SHA|CVE)-)[A-Z]{2,10}-\d+",
    r"(?i:sev[ -]?\d)",
    r"[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+",
    r"(?:[A-Z][a-z]+){3,}",
    rf"(?:[a-z0-9]+-)+(?:{_TECHNICAL})(?<!self-service)(?<!customer-service)(?:-[a-z0-9]+)*",
    r"(?:db|svc|prod|staging|k8s)(?:-[a-z0-9]+)+",
    r"[a-z]+(?:-[a-z]+)*-\d+[a-z]?",
    r"#[a-z][\w-]+",
)


class InternalNames:
    """A service with a plain name, such as "checkout", is what customers call it too."""

    def __init__(self, record: Record) -> None:
        incident = record.incident
        owners = {item.owner for item in incident.action_items if item.owner}
        names = {*record.services, incident.service or "", *owners}
        coined = {name for name in names if re.search(r"\w[-_./]\w|\d|[a-z][A-Z]", name)}
        teams = {f"{owner.removesuffix(' team')} team" for owner in owners}
        known = [f"(?i:{re.escape(name)})" for name in sorted(coined | teams, key=lambda name: (-len(name), name))]
        self._pattern = re.compile(rf"(?<![\w-])(?:{'|'.join([*known, *_SHAPES])})(?![\w-])")

    def found_in(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern.finditer(text)]

    def removed_from(self, text: str) -> str:
        marked = self._pattern.sub("\0", text)
        marked = re.sub(r"(?:\b(?:[Tt]he|[Aa]n?) )?`?\0`?", STAND_IN, marked)
        return re.sub(rf"(?:^|(?<=[.!?] )){STAND_IN}", STAND_IN.capitalize(), marked)
