"""What alerts say of their incident. They only ever add to it, so a sparse update blanks nothing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from incident_memory.incidents.changes import appended
from incident_memory.model.incident import Incident, IncidentChanges, NewIncident, TimelineEntry
from incident_memory.model.severity import Severity, read_severity
from incident_memory.model.webhooks import Alert
from incident_memory.sources.webhooks.fields import Cuts

MOST_LABELS = 100
MOST_LINKS = 20
FULL_DESCRIPTION = 4_000


def incident_from_alerts(alerts: Sequence[Alert], severity_words: Mapping[str, Severity], cuts: Cuts) -> NewIncident:
    return NewIncident(
        title=alerts[0].title,
        source=alerts[0].source,
        service=alerts[0].service,
        severity=worst((alert.severity for alert in alerts), severity_words),
        **_gathered("", [], [], alerts, cuts),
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
    cuts: Cuts,
    *,
    is_persons: bool,
) -> NewIncident:
    """`earlier` are the severities of its other alerts. Only a worse one outranks a person's word, and says so."""
    changes = _gathered(incident.description, incident.labels, incident.links, alerts, cuts)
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


def _gathered(text: str, labels: list[str], links: list[str], alerts: Sequence[Alert], cuts: Cuts) -> dict[str, Any]:
    """The description, labels and links with those of the alerts. The description says what found no room."""
    left_out = []

    def more(name: str, held: list[str], most: int) -> list[str]:
        offered = list(dict.fromkeys([*held, *(each for alert in alerts for each in getattr(alert, name))]))
        if len(offered) > max(most, len(held)):
            left_out.append(cuts.note(name, most, name))
        return offered[: max(most, len(held))]

    for alert in alerts:
        news = [line for line in alert.description.splitlines() if not text or line not in text]
        if len(text) < FULL_DESCRIPTION:
            text = "\n".join([text, *news]).strip()
        elif news:
            left_out.append(cuts.note("further alerts' descriptions", FULL_DESCRIPTION, "characters"))
            break
    lists = {"labels": more("labels", labels, MOST_LABELS), "links": more("links", links, MOST_LINKS)}
    marks = [mark for note in left_out if (mark := f"[cut] {note}") not in text]
    return {"description": "\n".join([text, *marks]).strip(), **lists}
