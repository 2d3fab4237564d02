"""Runbooks with the trust they have earned."""

from collections.abc import Iterable
from datetime import datetime

from sqlmodel import Session, col

from incident_memory.model.runbook import RatedRunbook, RatingPoint, Runbook, RunbookDetail
from incident_memory.runbooks.elo import Use, replay
from incident_memory.runbooks.outcomes import find_outcomes, standing_uses
from incident_memory.runbooks.records import get_runbooks
from incident_memory.runbooks.trust import trust_of
from incident_memory.store.tables.runbooks import OutcomeRow


def rated(runbook: Runbook, uses: Iterable[Use], now: datetime) -> RatedRunbook:
    about = runbook.model_dump(include={"id", "title", "service", "source"})
    return RatedRunbook(**about, **dict(trust_of(uses, now)))


def rank_runbooks(session: Session, now: datetime) -> list[RatedRunbook]:
    uses = standing_uses(session)
    everyone = [rated(runbook, uses[runbook.id], now) for runbook in get_runbooks(session).values()]
    return sorted(everyone, key=lambda runbook: (-runbook.rating, runbook.title, runbook.id))


def runbook_detail(session: Session, runbook: Runbook, now: datetime) -> RunbookDetail:
    uses = standing_uses(session, [runbook.id])[runbook.id]
    history = [
        RatingPoint(outcome_id=use.outcome_id, at=use.used_at, previous_rating=previous, new_rating=new)
        for use, previous, new in replay(uses)
    ]
    outcomes = find_outcomes(session, col(OutcomeRow.runbook_id) == runbook.id)
    return RunbookDetail(**dict(rated(runbook, uses, now)), body=runbook.body, outcomes=outcomes, history=history)
