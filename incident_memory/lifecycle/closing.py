"""The postmortem that a closed incident must have."""

from sqlmodel import Session

from incident_memory.ledger.chains import LedgerWriter
from incident_memory.lifecycle.graph import plain_event
from incident_memory.model.incident import Incident
from incident_memory.model.procedure import Action, Procedure
from incident_memory.model.search import Match
from incident_memory.settings import Settings


def closes(procedure: Procedure, event: str) -> bool:
    """Whether the event may write the postmortem, whose precedents are then searched for ahead of the transaction."""
    writing = (each for each in procedure.transitions if each.action is Action.WRITE_POSTMORTEM)
    return any(plain_event(each.event) == plain_event(event) for each in writing)


def write_postmortem(
    session: Session, incident: Incident, *, precedents: list[Match], settings: Settings, ledger: LedgerWriter
) -> str:
    from incident_memory.postmortems.drafting import store_template_draft

    stored = store_template_draft(session, incident, precedents, settings, now=ledger.now, actor=ledger.actor.name)
    kept = "" if stored.current else "; the version that a person edited stays the current one"
    return f"Drafted the postmortem as version {stored.version}{kept}."
