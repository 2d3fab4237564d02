"""Stores runbooks read from files. An edited, moved or renamed file stays the same runbook, and so keeps its rating."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePath

from sqlmodel import Session

from incident_memory.documents.context import Context
from incident_memory.errors import InvalidInputError
from incident_memory.ingest import identity
from incident_memory.ingest.identity import Run
from incident_memory.ingest.journal import Journal
from incident_memory.ingest.origins import Origin, Origins
from incident_memory.ingest.tally import Tally
from incident_memory.model.imports import Change, digest_of
from incident_memory.model.masking import masked
from incident_memory.model.runbook import NewRunbook
from incident_memory.runbooks.records import create_runbook, get_runbook, rewrite_runbook
from incident_memory.sources.writeups.postmortem import read_postmortem

_REPORT = re.compile(r"(?i)post.?mortem|incident (?:report|review)|post.incident|root cause analysis|\brca\b")
_PAST = re.compile(r"(?i)timeline|root cause")


def is_postmortem(runbook: NewRunbook) -> bool:
    """A runbook may name causes and have a date, but does not also tell what happened when, or call itself a report."""
    is_titled = bool(_REPORT.search(runbook.title))
    if not (is_titled or _PAST.search(runbook.body)):
        return False
    try:
        incident = read_postmortem(runbook.body, runbook.source or "", Context()).incident
    except InvalidInputError:
        return False
    has_events = sum(bool(entry.at) for entry in incident.timeline) > 1
    return bool(incident.started_at) + bool(incident.root_causes) + has_events + is_titled >= 3


def store_runbooks(
    session: Session, runbooks: Sequence[NewRunbook], *, now: datetime, tally: Tally, run: Run, journal: Journal
) -> None:
    origins = Origins(session, (name for runbook in runbooks for name in _names(runbook)))
    for runbook in runbooks:
        with tally.counting_secrets():
            incoming = masked(runbook)
        place, digest = incoming.source or "", digest_of(runbook.model_dump_json(exclude={"source"}))
        origin = _origin(session, origins.named(*_names(runbook)), incoming, digest, run)
        run.claimed.add(origin.uid)
        if origin.places.get(place) == digest:
            tally.changes[Change.UNCHANGED] += 1
            continue
        current = get_runbook(session, origin.runbook_id) if origin.runbook_id else None
        if current:
            incoming = incoming.model_copy(update={"service": incoming.service or current.service})
            stored = rewrite_runbook(session, current, incoming, now=now)
        else:
            stored = create_runbook(session, incoming, now=now)
        change = Change.UNCHANGED if stored == current else Change.UPDATED if current else Change.CREATED
        if change is not Change.UNCHANGED:
            journal.note(current, stored, {origin.uid: origin.snapshot()})
        origin.runbook_id = stored.id
        tally.changes[change] += 1
        origin.digests, origin.places = {"title": digest_of(incoming.title)}, {place: digest}
        origins.keep(origin, _names(runbook))
    origins.save()


def _names(runbook: NewRunbook) -> list[str]:
    names = (PurePath(runbook.source or "").name, runbook.title, runbook.body)
    return [f"runbook:{name}" for name in names]


def _origin(session: Session, candidates: list[Origin], incoming: NewRunbook, digest: str, run: Run) -> Origin:
    place, digests = incoming.source or "", {"title": digest_of(incoming.title)}
    free = [o for o in candidates if o.runbook_id and o.uid not in run.claimed and not run.read_elsewhere(o, place)]
    for origin in sorted(free, key=lambda origin: _nearness(origin, place, digest), reverse=True):
        body = get_runbook(session, origin.runbook_id or "").body
        if digest in origin.places.values() or identity.same_document(origin, place, digests, incoming.body, body):
            return origin
    return Origin("runbook")


def _nearness(origin: Origin, place: str, digest: str) -> tuple[bool, int, bool]:
    """Many folders have a README.md, so among moved files the one whose path ends alike is meant."""
    earlier, here = PurePath(next(iter(origin.places))).parts, PurePath(place).parts
    shared = max(length for length in range(len(here) + 1) if not length or earlier[-length:] == here[-length:])
    return place in origin.places, shared, digest in origin.places.values()
