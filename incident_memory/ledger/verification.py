"""Verifies the whole ledger, or one incident's part of it."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from incident_memory.ledger.agreement import Claims
from incident_memory.ledger.chains import SERIES, family_of, read_chains
from incident_memory.ledger.hashing import Key
from incident_memory.ledger.links import first_break
from incident_memory.model.incident import Incident
from incident_memory.model.ledger import Break, Chain, Fault, Head, Verification
from incident_memory.model.phrasing import counted
from incident_memory.store.tables.bookkeeping import CounterRow
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.runbooks import OutcomeRow


def verify_store(session: Session, key: Key, kept: Collection[Head] = ()) -> Verification:
    """`kept` are heads that were exported earlier."""
    living = dict(session.exec(select(IncidentRow.uid, IncidentRow.id)).all())
    found = _verify(session, read_chains(session), key, living, kept)
    begun = session.get(CounterRow, SERIES)
    if not begun or begun.value <= found.chains:
        return found
    message = f"{counted(begun.value - found.chains, 'whole chain')} of the {begun.value:,} begun here cannot be found"
    lost = Break(incident_id=None, position=None, fault=Fault.MISSING, message=message)
    return found.model_copy(update={"ok": False, "problems": [*found.problems, lost]})


def verify_incident(session: Session, incident: Incident, key: Key, kept: Collection[Head] = ()) -> Verification:
    """Its own chain, and those of the incidents that were merged into it."""
    family = family_of(session, incident.uid)
    kept = [head for head in kept if head.chain in family]
    outcomes = col(OutcomeRow.incident_id) == incident.id
    return _verify(session, read_chains(session, family), key, {incident.uid: incident.id}, kept, outcomes)


def _verify(
    session: Session,
    chains: Iterable[Chain],
    key: Key,
    living: dict[str, str],
    kept: Collection[Head],
    *outcomes: ColumnElement[bool],
) -> Verification:
    unseen, claims, lengths, problems = {head.chain: head for head in kept}, Claims(), [], []
    for stored in chains:
        chain = stored.model_copy(update={"incident_id": living.get(stored.chain, stored.incident_id)})
        lengths.append(len(chain.entries))
        claims.add(chain)
        if broken := first_break(chain, key, unseen.pop(chain.chain, None)):
            problems.append(broken)
    for head in unseen.values():
        message = "entry 1 is missing, with the whole chain that the exported head names"
        problems.append(Break(incident_id=head.incident_id, position=1, fault=Fault.MISSING, message=message))
    # What a broken chain says is no evidence against the record, so only an incident's first break is told.
    reported = {problem.incident_id for problem in problems if problem.fault is not Fault.UNKEYED}
    for problem in sorted(claims.disagreements(session, set(living), *outcomes), key=lambda each: each.position or 0):
        if problem.incident_id not in reported:
            problems.append(problem)
            reported.add(problem.incident_id)
    return Verification(ok=not problems, keyed=bool(key), chains=len(lengths), entries=sum(lengths), problems=problems)
