"""What the answers would have been on a history that nobody has marked, and which of them to check first."""

from sqlmodel import col, select

from incident_memory.answer.asking import Answers
from incident_memory.incidents.records import get_incidents
from incident_memory.model.backtest import Claim, UncheckedVerdicts
from incident_memory.model.base import Progress
from incident_memory.model.incident import IncidentBrief
from incident_memory.model.search import Verdict
from incident_memory.search.marks import all_marks
from incident_memory.store.database import Database
from incident_memory.store.tables.incidents import IncidentRow

MOST_ASKED = 100
ENOUGH_MARKS = 30
_MOST_CLAIMS = 5


def unchecked_verdicts(database: Database, answers: Answers, most: int, progress: Progress) -> UncheckedVerdicts | None:
    """None once there are enough marks to judge by."""
    latest = select(IncidentRow.id).order_by(col(IncidentRow.started_at).desc().nulls_last(), col(IncidentRow.id))
    with database.read() as session:
        if len(all_marks(session)) >= ENOUGH_MARKS:
            return None
        incidents = get_incidents(session, session.exec(latest.limit(min(most, MOST_ASKED))).all())
    verdicts, claims = [], []
    for done, incident in enumerate(incidents.values(), 1):
        answer = answers.ask_about(incident)
        verdicts.append(answer.verdict)
        if match := answer.lead_match:
            pair = {"incident": IncidentBrief.of(incident), "precedent": match.incident}
            is_marked = any(mark.incident.id == match.incident.id for mark in answer.marks)
            claims.append((is_marked, Claim(**pair, confidence=answer.confidence)))
        progress("Asking", done, len(incidents))
    unmarked = sorted((claim for is_marked, claim in claims if not is_marked), key=lambda claim: -claim.confidence)
    return UncheckedVerdicts(
        asked=len(verdicts),
        seen_before=verdicts.count(Verdict.SEEN_BEFORE),
        possibly=verdicts.count(Verdict.POSSIBLY),
        with_cause_or_fix=sum(bool(claim.precedent.root_causes or claim.precedent.fix) for _, claim in claims),
        to_check=unmarked[:_MOST_CLAIMS],
    )
