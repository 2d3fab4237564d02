"""Reads the webhook body of Prometheus Alertmanager, and Grafana's, which extends it."""

import re
from typing import Any

from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import digest_of
from incident_memory.model.webhooks import Alert, Notice, Sender
from incident_memory.sources.webhooks.fields import line, moment, part, text

MAX_DESCRIPTION = 20_000
_SERVICE = ("service", "service_name", "job", "app", "namespace")
_LINKS = ("generatorURL", "dashboardURL", "panelURL")
_URL = re.compile(r"https?://\S{1,4000}")


def read_notice(sender: Sender, body: dict[str, Any]) -> Notice:
    if not isinstance(body.get("alerts"), list):
        raise InvalidInputError("alerts: is missing or not a list; send the default body, not a custom template")
    alerts, warnings = [], []
    for number, sent in enumerate(body["alerts"], 1):
        if not (isinstance(sent, dict) and sent.keys() & {"labels", "annotations", "fingerprint"}):
            warnings.append(f"alert {number}: it has no labels, annotations or fingerprint")
            continue
        alerts.append(_alert(sender, sent, body))
        for name in ("startsAt", "endsAt"):
            if sent.get(name) and not moment(sent[name]) and not text(sent[name]).startswith("0001-"):
                warnings.append(f"alert {number}: its {name} is no RFC 3339 time, so the time of arrival stands in")
    return Notice(
        sender=sender,
        group=digest_of(f"{sender} {text(body.get('receiver'))} {text(body.get('groupKey'))}"),
        complete=text(body.get("truncatedAlerts") or 0) == "0",
        alerts=alerts,
        warnings=warnings[:20],
    )


def _alert(sender: Sender, sent: dict[str, Any], body: dict[str, Any]) -> Alert:
    labels = _words(body.get("commonLabels")) | _words(sent.get("labels"))
    notes = _words(body.get("commonAnnotations")) | _words(sent.get("annotations"))
    pairs = [line(f"{name}={value}") for name, value in sorted(labels.items())]
    # Grafana gives all failing queries one name, and the rule's own in `rulename`.
    name = line(" ".join(labels[key] for key in ("alertname", "rulename") if key in labels))
    title = line(notes.get("summary") or notes.get("title") or name or f"Alert {' '.join(pairs) or 'without labels'}")
    status, end = (text(sent.get("status")) or text(body.get("status"))).lower(), moment(sent.get("endsAt"))
    links = [notes.get("runbook_url", ""), *(text(sent.get(key)) for key in _LINKS)]
    return Alert(
        fingerprint=line(sent.get("fingerprint")) or digest_of(" ".join(pairs) or title),
        name=name,
        title=title,
        description=_description(notes, labels.get("alertname") if name != title else None),
        service=line(next((labels[key] for key in _SERVICE if key in labels), "")),
        severity=line(labels.get("severity") or labels.get("priority")),
        started_at=moment(sent.get("startsAt")),
        firing=status != "resolved",
        ended_at=end if status == "resolved" else None,
        labels=pairs,
        source=next(filter(_URL.fullmatch, [text(sent.get("generatorURL"))]), sender.value),
        links=list(dict.fromkeys(link for link in links if _URL.fullmatch(link))),
        is_test=name == "TestAlert" and (sender is Sender.GRAFANA or labels.get("instance") == "Grafana"),
    )


def _description(notes: dict[str, str], name: str | None) -> str:
    """The name and the runbook's link are part of it, because the search reads both from an alert's text."""
    prose = [notes[key][:MAX_DESCRIPTION] for key in ("description", "message") if key in notes]
    runbook = line(notes.get("runbook_url") or notes.get("runbook"))
    return "\n".join(filter(None, [*prose, name and line(f"Alert: {name}"), runbook and f"Runbook: {runbook}"]))


def _words(sent: object) -> dict[str, str]:
    return {text(name).lower(): text(value) for name, value in part(sent).items() if text(value)}
