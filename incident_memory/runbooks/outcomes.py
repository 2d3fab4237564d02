"""Recording, retracting and reading outcomes. Nothing here updates or deletes one."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import ColumnElement, Text, bindparam, cast, select
from sqlmodel import Session, col

from incident_memory.errors import ConflictError, InvalidInputError, NotFoundError
from incident_memory.incidents.records import get_incident
from incident_memory.incidents.writer import note_work
from incident_memory.ledger.chains import LedgerWriter
from incident_memory.ledger.events import enter_outcome, enter_retraction
from incident_memory.ledger.hashing import Key
from incident_memory.model.imports import digest_of
from incident_memory.model.incident import Incident
from incident_memory.model.ledger import Actor
from incident_memory.model.masking import masked, masked_uncounted
from incident_memory.model.runbook import (
    NewOutcome,
    Outcome,
    OutcomeRequest,
    RecordedOutcome,
    Result,
    Retraction,
    RunbookUse,
)
from incident_memory.model.secrets import mask_secrets
from incident_memory.model.severity import Severity
from incident_memory.runbooks.elo import Use, replay
from incident_memory.runbooks.records import get_runbooks
from incident_memory.runbooks.versions import TextHistory
from incident_memory.store.bookkeeping import next_number
from incident_memory.store.database import has_rows, until_a_write
from incident_memory.store.masking import as_read
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow, RunbookRow

SERIES = "outcome"
CLOCK_SKEW = timedelta(minutes=1)
LONG_BEFORE = timedelta(days=7)
"""Trouble is often worked on before its record begins, but not for so long."""
_STANDING = ~select(col(RetractionRow.outcome_id)).where(col(RetractionRow.outcome_id) == OutcomeRow.id).exists()
_ON_INCIDENTS = col(OutcomeRow.incident_id).in_(bindparam("ids"))
_USES = select(
    *(
        getattr(OutcomeRow, name)
        for name in ("uid", "runbook_id", "used_at", "id", "outcome", "severity", "incident_id")
    )
).where(_STANDING)
_USES_ON = _USES.where(_ON_INCIDENTS)
_USED_ON = (
    _USES_ON.add_columns(col(OutcomeRow.note), col(RunbookRow.title))
    .join(RunbookRow)
    .order_by(col(OutcomeRow.used_at), col(OutcomeRow.id))
)


class Elsewhere(NamedTuple):
    """What an outcome keeps of its first recording."""

    uid: str | None
    severity: Severity | None


def record_outcome(
    session: Session,
    runbook_id: str,
    request: OutcomeRequest,
    *,
    now: datetime,
    ledger_key: Key,
    agent: bool = False,
    elsewhere: Elsewhere | None = None,
) -> RecordedOutcome:
    """Append a use, unless it repeats one. A back-dated use gets the ratings of its own place in the replay."""
    incident = get_incident(session, request.incident_id)
    key = _storable_key(request.idempotency_key or request.delivery_key)
    request = masked(request)
    if key and (earlier := find_outcomes(session, col(OutcomeRow.idempotency_key) == key)):
        return RecordedOutcome(**dict(_same_request(earlier[0], runbook_id, incident.id, request)))
    if request.used_at:
        _check_time(request.used_at, incident, now)
    if repeated := _repeated(standing_outcomes(session, runbook_id, incident.id), request):
        return RecordedOutcome(**dict(repeated), already_stood=True)
    uid, severity = elsewhere or (None, incident.severity)
    use = Use(request.used_at or now, next_number(session, SERIES), request.outcome, severity, incident.id)
    move = next(move for move in replay([*standing_uses(session, [runbook_id])[runbook_id], use]) if move.use is use)
    row = OutcomeRow(
        id=use.outcome_id,
        uid=uid or uuid4().hex,
        runbook_id=runbook_id,
        incident_id=incident.id,
        outcome=use.result,
        severity=use.severity,
        used_at=use.used_at,
        note=request.note,
        actor=request.actor,
        previous_rating=move.previous_rating,
        new_rating=move.new_rating,
        idempotency_key=key,
        recorded_at=now,
    )
    session.add(row)
    note_work(session, incident.id, now)
    enter_outcome(session, LedgerWriter(ledger_key, now, Actor(name=request.actor, agent=agent)), row)
    return RecordedOutcome(**dict(find_outcomes(session, col(OutcomeRow.id) == row.id)[0]))


def correct_outcome(
    session: Session, runbook_id: str, request: OutcomeRequest, *, now: datetime, ledger_key: Key, agent: bool = False
) -> RecordedOutcome:
    """Make this the result of the latest use. A different one is withdrawn, and this takes its place in time."""
    standing = standing_outcomes(session, runbook_id, get_incident(session, request.incident_id).id)
    if not standing or standing[-1].outcome is request.outcome:
        return record_outcome(session, runbook_id, request, now=now, ledger_key=ledger_key, agent=agent)
    retraction = Retraction(at=now, reason=f"corrected to {request.outcome}", actor=request.actor)
    retract_outcome(session, standing[-1].id, retraction, ledger_key=ledger_key)
    request = request.model_copy(update={"used_at": standing[-1].used_at, "again": True})
    return record_outcome(session, runbook_id, request, now=now, ledger_key=ledger_key, agent=agent)


def retract_outcome(session: Session, outcome_id: int, retraction: Retraction, *, ledger_key: Key) -> Outcome:
    """Withdraw a mistake. The outcome stays on record and stops counting; retracting it again changes nothing."""
    row = session.get(OutcomeRow, outcome_id) if 0 < outcome_id < 2**31 else None
    if not row:
        raise NotFoundError(f"there is no outcome {outcome_id}; `runbook show` lists a runbook's outcomes")
    if not session.get(RetractionRow, outcome_id):
        standing = RetractionRow(outcome_id=outcome_id, **dict(masked(retraction)))
        session.add(standing)
        enter_retraction(session, LedgerWriter(ledger_key, retraction.at, Actor(name=retraction.actor)), row, standing)
    return find_outcomes(session, col(OutcomeRow.id) == row.id)[0]


def find_outcomes(session: Session, *conditions: ColumnElement[bool]) -> list[Outcome]:
    """In replay order, retracted ones included."""
    joined = select(OutcomeRow, RetractionRow).outerjoin(RetractionRow).where(*conditions)
    rows = session.execute(joined.order_by(col(OutcomeRow.used_at), col(OutcomeRow.id))).all()
    if not rows:
        return []
    texts = TextHistory(session, {row.runbook_id for row, _ in rows})
    return [_outcome_of(row, retraction, texts) for row, retraction in rows]


def standing_outcomes(session: Session, runbook_id: str, incident_id: str) -> list[Outcome]:
    on_it = (col(OutcomeRow.runbook_id) == runbook_id, col(OutcomeRow.incident_id) == incident_id)
    return [outcome for outcome in find_outcomes(session, *on_it) if not outcome.retraction]


def standing_uses(
    session: Session,
    runbook_ids: Collection[str] | None = None,
    before: datetime | None = None,
    incident_ids: Collection[str] | None = None,
) -> defaultdict[str, list[Use]]:
    """Each runbook's outcomes that still count, on those incidents or on any."""
    # What is read for certain runbooks may be kept beyond this revision, so it must all be of one snapshot.
    heirs = until_a_write(session, _heirs) if runbook_ids is None else _heirs(session)
    wanted = _USES if incident_ids is None else _USES_ON
    if before:
        wanted = wanted.where(col(OutcomeRow.used_at) < before)
    if runbook_ids is not None:
        heirs = {uid: heir for uid, heir in heirs.items() if heir in runbook_ids}
        wanted = wanted.where(col(OutcomeRow.runbook_id).in_(runbook_ids) | col(OutcomeRow.uid).in_(heirs))
    uses, rows = defaultdict(list), session.connection().execute(wanted, {"ids": list(incident_ids or ())})
    for uid, runbook_id, used_at, outcome_id, result, severity, incident_id in rows:
        use = Use(used_at, outcome_id, Result(result), severity and Severity(severity), incident_id)
        for owner in filter(None, [runbook_id, heirs.get(uid)]):
            uses[owner].append(use)
    return uses


def _heirs(session: Session) -> dict[str, str]:
    """By the uid of an outcome on a whole file, the section that it also counts for."""
    wanted = select(col(RunbookRow.id), col(RunbookRow.inherited)).where(cast(RunbookRow.inherited, Text) != "[]")
    return {uid: runbook_id for runbook_id, uids in session.execute(wanted) for uid in uids}


def runbooks_used(
    session: Session, incident_ids: Collection[str], before: datetime | None = None
) -> defaultdict[str, list[RunbookUse]]:
    """What was tried on each incident, in order."""
    if not (incident_ids and has_rows(session, OutcomeRow)):
        return defaultdict(list)
    session.flush()
    used = defaultdict(list)
    for row in session.connection().execute(_USED_ON, {"ids": list(incident_ids)}):
        if not before or row.used_at < before:
            fields = {name: getattr(row, name) for name in ("runbook_id", "outcome", "used_at", "note")}
            used[row.incident_id].append(RunbookUse(**as_read(session, fields), title=masked_uncounted(row.title)))
    return used


def _outcome_of(row: OutcomeRow, retraction: RetractionRow | None, texts: TextHistory) -> Outcome:
    return Outcome(
        **row.model_dump(exclude={"idempotency_key"}),
        text_version=texts.version_at(row.runbook_id, row.used_at),
        delta=row.new_rating - row.previous_rating,
        retraction=Retraction(**retraction.model_dump(exclude={"outcome_id"})) if retraction else None,
    )


def _repeated(standing: list[Outcome], request: OutcomeRequest) -> Outcome | None:
    if request.again or request.idempotency_key:
        return None
    that_use = [each for each in standing if each.used_at == request.used_at] if request.used_at else standing
    return that_use[-1] if that_use and that_use[-1].outcome is request.outcome else None


def _check_time(used_at: datetime, incident: Incident, now: datetime) -> None:
    if used_at > now + CLOCK_SKEW:
        raise InvalidInputError.about("used_at", f"{used_at.isoformat()} is in the future; leave it out to mean now")
    if incident.started_at and incident.started_at - used_at > LONG_BEFORE:
        began = f"{incident.id} began on {incident.started_at.date()}"
        raise InvalidInputError.about("used_at", f"{used_at.date()} is too early, as {began}; correct one of the two")


def _same_request(earlier: Outcome, runbook_id: str, incident_id: str, request: NewOutcome) -> Outcome:
    asked = (runbook_id, incident_id, request.outcome, request.used_at or earlier.used_at, request.note)
    if asked != (earlier.runbook_id, earlier.incident_id, earlier.outcome, earlier.used_at, earlier.note):
        raise ConflictError(f"that idempotency key belongs to outcome {earlier.id}, which differs; use a new key")
    return earlier


def _storable_key(key: str | None) -> str | None:
    """Masking would make two keys one, so a key that holds a secret is kept as its digest."""
    return digest_of(key) if key and mask_secrets(key)[1] else key


def outcomes_on(session: Session, incident_id: str) -> list[tuple[Outcome, str]]:
    """Each with its runbook's title, retracted ones included."""
    outcomes = find_outcomes(session, col(OutcomeRow.incident_id) == incident_id)
    runbooks = get_runbooks(session, {outcome.runbook_id for outcome in outcomes})
    return [(outcome, runbooks[outcome.runbook_id].title) for outcome in outcomes]
