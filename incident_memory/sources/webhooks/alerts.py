"""Reads the webhook body of Prometheus Alertmanager, and Grafana's, which extends it."""

import re
from itertools import islice
from typing import Any

from incident_memory.errors import InvalidInputError
from incident_memory.model.imports import digest_of
from incident_memory.model.webhooks import Alert, Notice, Sender
from incident_memory.sources.webhooks.fields import Cuts, line, moment, part, text

MAX_DESCRIPTION = 20_000
MAX_ALERTS = 20_000
MAX_TEXT_IN_ALL = 20_000_000
"""Common labels are copied into every alert, so a small body can stand for far more text than it holds."""
MAX_PAIRS = 200
"""Of an alert's labels, and of its annotations."""
_SERVICE = ("service", "service_name", "job", "app", "namespace")
_READ = {*_SERVICE, "alertname", "rulename", "severity", "priority", "summary", "title", "description", "message"}
_LINKS = ("generatorURL", "dashboardURL", "panelURL")
_MAX_LINK = 4_000
_URL = re.compile(rf"https?://\S{{1,{_MAX_LINK}}}")


def read_notice(sender: Sender, body: dict[str, Any]) -> Notice:
    if not isinstance(body.get("alerts"), list):
        raise InvalidInputError("alerts: is missing or not a list; send the default body, not a custom template")
    alerts, warnings, cuts = [], [], Cuts()
    common = {name: _words(body.get(f"common{name.title()}"), name, cuts) for name in ("labels", "annotations")}
    room, is_whole = MAX_TEXT_IN_ALL, True
    for number, sent in enumerate(body["alerts"], 1):
        if number > MAX_ALERTS or room < 0:
            cuts.note("alerts", number - 1, "alerts")
            is_whole = False
            break
        if not (isinstance(sent, dict) and sent.keys() & {"labels", "annotations", "fingerprint"}):
            warnings.append(f"alert {number}: it has no labels, annotations or fingerprint")
            continue
        labels, notes = (shared | _words(sent.get(name), name, cuts) for name, shared in common.items())
        alerts.append(_alert(sender, sent | {"status": sent.get("status") or body.get("status")}, labels, notes, cuts))
        room -= len(alerts[-1].description) + sum(len(label) + 20 for label in alerts[-1].labels)
        for name in ("startsAt", "endsAt"):
            if sent.get(name) and not moment(sent[name]) and not text(sent[name]).startswith("0001-"):
                warnings.append(f"alert {number}: its {name} is no RFC 3339 time, so the time of arrival stands in")
    return Notice(
        sender=sender,
        group=digest_of(f"{sender} {text(body.get('receiver'))} {text(body.get('groupKey'))}"),
        complete=text(body.get("truncatedAlerts") or 0) == "0" and is_whole,
        alerts=alerts,
        warnings=warnings[:20],
        cut=cuts.notes,
    )


def _alert(sender: Sender, sent: dict[str, Any], labels: dict[str, str], notes: dict[str, str], cuts: Cuts) -> Alert:
    pairs = [cuts.line("label", f"{name}={value}") for name, value in sorted(labels.items())]
    # Grafana gives all failing queries one name, and the rule's own in `rulename`.
    name = cuts.line("name", " ".join(labels[key] for key in ("alertname", "rulename") if key in labels))
    unnamed = f"Alert {' '.join(pairs) or 'without labels'}"
    title = cuts.line("title", notes.get("summary") or notes.get("title") or name or unnamed)
    status, end = text(sent["status"]).lower(), moment(sent.get("endsAt"))
    links = [notes.get("runbook_url", ""), *(text(sent.get(key)) for key in _LINKS)]
    if any(len(link) > _MAX_LINK and not _URL.fullmatch(link) for link in links):
        cuts.left_out("link", _MAX_LINK)
    return Alert(
        fingerprint=line(sent.get("fingerprint")) or digest_of(" ".join(pairs) or title),
        name=name,
        title=title,
        description=_description(notes, labels.get("alertname") if name != title else None, cuts),
        service=cuts.line("service", next((labels[key] for key in _SERVICE if key in labels), "")),
        severity=cuts.line("severity", labels.get("severity") or labels.get("priority", "")),
        started_at=moment(sent.get("startsAt")),
        firing=status != "resolved",
        ended_at=end if status == "resolved" else None,
        labels=pairs,
        source=next(filter(_URL.fullmatch, [text(sent.get("generatorURL"))]), sender.value),
        links=list(dict.fromkeys(link for link in links if _URL.fullmatch(link))),
        is_test=name == "TestAlert" and (sender is Sender.GRAFANA or labels.get("instance") == "Grafana"),
    )


def _description(notes: dict[str, str], name: str | None, cuts: Cuts) -> str:
    """The name and the runbook's link are part of it, because the search reads both from an alert's text."""
    prose = [cuts.text(key, notes[key], MAX_DESCRIPTION) for key in ("description", "message") if key in notes]
    runbook = cuts.line("runbook", notes.get("runbook_url") or notes.get("runbook", ""))
    return "\n".join(
        filter(None, [*prose, name and cuts.line("name", f"Alert: {name}"), runbook and f"Runbook: {runbook}"])
    )


def _words(sent: object, what: str, cuts: Cuts) -> dict[str, str]:
    """One character too many is left on a long value, so that whoever stores it sees that it must be cut."""
    pairs = part(sent)
    if len(pairs) > MAX_PAIRS:
        cuts.note(what, MAX_PAIRS, f"{what} of an alert")
        pairs = dict(islice(pairs.items(), MAX_PAIRS)) | {name: pairs[name] for name in _READ & pairs.keys()}
    return {line(name).lower(): text(value)[: MAX_DESCRIPTION + 1] for name, value in pairs.items() if text(value)}
