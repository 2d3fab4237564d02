"""What alerts say of their incident. They only ever add to it, so a sparse update blanks nothing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from incident_memory.incidents.changes import appended
from incident_memory.model.incident import Incident, IncidentChanges, NewIncident, TimelineEntry
from incident_memory.model.severity import Severity, read_severity
from incident_memory.model.webhooks import Alert

MOST_LABELS = 100
MOST_LINKS = 20
FULL_DESCRIPTION = 4_000


def incident_from_alerts(alerts: Sequence[Alert], severity_words: Mapping[str, Severity]) -> NewIncident:
    links = _more([], (link for alert in alerts for link in alert.links), MOST_LINKS)
    return NewIncident(
        title=alerts[0].title,
        description=_description("", alerts),
        source=alerts[0].source,
        service=alerts[0].service,
        severity=worst((alert.severity for alert in alerts), severity_words),
        labels=_more([], (label for alert in alerts for label in alert.labels), MOST_LABELS),
        links=links,
    )


def symptoms_of(incident: Incident) -> NewIncident:
    """The symptoms alone, for alerts that turn out to be a recurrence of the incident they had joined."""
    names = ("title", "description", "source", "service", "labels", "links")
    return NewIncident(**{name: getattr(incident, name) for name in names}, severity=incident.severity_raw)


def joined(
    incident: Incident,
    alerts: Sequence[Alert],
    earlier: Iterable[str | None],
    severity_words: Mapping[str, Severity],
    *,
    is_persons: bool,
) -> NewIncident:
    """`earlier` are the severities of its other alerts. Only a worse one outranks a person's word, and says so."""
    changes: dict[str, Any] = {
        "description": _description(incident.description, alerts),
        "labels": _more(incident.labels, (label for alert in alerts for label in alert.labels), MOST_LABELS),
        "links": _more(incident.links, (link for alert in alerts for link in alert.links), MOST_LINKS),
    }
    known = [incident.severity or incident.severity_raw, *earlier]
    severity = worst([*known, *(alert.severity for alert in alerts)], severity_words)
    if severity not in known:
        changes["severity"] = severity
        text = (
            f"A worse alert raised the severity to {severity}, from the {incident.severity_raw} that a person had set"
        )
        changes["timeline"] = [TimelineEntry(at=alerts[0].started_at, text=text)] if is_persons else []
    return appended(incident, IncidentChanges(**changes))


def worst(words: Iterable[str | None], severity_words: Mapping[str, Severity]) -> str | None:
    """The first of the most severe; a word that maps to nothing ranks last."""
    return min(filter(None, words), key=lambda word: read_severity(word, severity_words) or "~", default=None)


def _description(text: str, alerts: Sequence[Alert]) -> str:
    for alert in alerts:
        if len(text) < FULL_DESCRIPTION:
            news = [line for line in alert.description.splitlines() if not text or line not in text]
            text = "\n".join([text, *news]).strip()
    return text


def _more(held: list[str], offered: Iterable[str], most: int) -> list[str]:
    return list(dict.fromkeys([*held, *offered]))[: max(most, len(held))]
