"""Loads the invented company of `seed_data/`, whose README gives the format."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any

import yaml

from incident_memory.bundled import SEED_DATA
from incident_memory.incidents.writer import IncidentWriter
from incident_memory.ledger.chains import LedgerWriter
from incident_memory.model.incident import NewIncident
from incident_memory.model.runbook import NewRunbook, OutcomeRequest
from incident_memory.runbooks.outcomes import record_outcome
from incident_memory.runbooks.records import create_runbook
from incident_memory.settings import Settings
from incident_memory.store.bookkeeping import load_state, save_state
from incident_memory.store.database import Database

_LOADED = "seed"
_TIMING = ("days_ago", "at", "minutes_ago", "minutes")


def load_seed(database: Database, settings: Settings, now: datetime) -> None:
    """Store the sample history so that it ends at `now`. A store that has it already is left as it is."""
    entries = [
        entry | {"service": path.stem, "started_at": _start(entry, now)}
        for path in sorted(SEED_DATA.glob("incidents/*.yaml"))
        for entry in yaml.safe_load(path.read_text(encoding="utf-8"))
    ]
    with database.write() as session:
        if load_state(session, _LOADED):
            return
        save_state(session, _LOADED, {"at": now.isoformat()})
        writer = IncidentWriter(
            session, LedgerWriter(settings.ledger_key, now), settings.severity_words, by_person=True
        )
        runbooks = {
            path.stem: create_runbook(session, _runbook(path), now=now).id
            for path in sorted(SEED_DATA.glob("runbooks/*.md"))
        }
        for entry in sorted(entries, key=lambda entry: entry["started_at"]):
            incident = writer.create(_incident(entry))
            for at, line in _timed(entry, "runbooks"):
                name, result, *note = line.split(" ", 2)
                use = OutcomeRequest(incident_id=incident.id, outcome=result, used_at=at, note="".join(note))
                record_outcome(session, runbooks[name], use, now=now, ledger_key=settings.ledger_key)


def _runbook(path: Path) -> NewRunbook:
    front_matter, _, body = path.read_text(encoding="utf-8").rpartition("\n---\n\n")
    title = body.partition("\n")[0].removeprefix("# ")
    return NewRunbook(title=title, body=body, source=f"runbooks/{path.name}", **yaml.safe_load(front_matter) or {})


def _start(entry: dict[str, Any], now: datetime) -> datetime:
    if "minutes_ago" in entry:
        return now.replace(second=0, microsecond=0) - timedelta(minutes=entry["minutes_ago"])
    return datetime.combine(now - timedelta(days=entry["days_ago"]), time.fromisoformat(entry["at"]), UTC)


def _incident(entry: dict[str, Any]) -> NewIncident:
    start = entry["started_at"]
    read = {
        "resolved_at": start + timedelta(minutes=entry["minutes"]) if "minutes" in entry else None,
        "timeline": [{"at": at, **_headed(line, " ", "kind")} for at, line in _timed(entry, "timeline")],
        "chat": [{"at": at, **_headed(line, ": ", "author")} for at, line in _timed(entry, "chat")],
        "logs": [{"at": at, "text": line} for at, line in _timed(entry, "logs")],
        "responders": [{"name": name, "role": role} for name, role in entry.get("responders", {}).items()],
        "action_items": [_action_item(start, **item) for item in entry.get("action_items", [])],
    }
    return NewIncident(**{name: entry[name] for name in entry.keys() - {*_TIMING, "runbooks"}} | read)


def _action_item(start: datetime, due_in: int | None = None, **item: Any) -> dict[str, Any]:
    return item | {"due": None if due_in is None else start.date() + timedelta(days=due_in)}


def _timed(entry: dict[str, Any], field: str) -> Iterator[tuple[datetime, str]]:
    for line in entry.get(field, "").splitlines():
        minutes, rest = line.split(" ", 1)
        yield entry["started_at"] + timedelta(minutes=int(minutes)), rest


def _headed(line: str, separator: str, head: str) -> dict[str, str]:
    return dict(zip((head, "text"), line.split(separator, 1), strict=True))
