"""Which runbooks to try for an alert, and which to avoid."""

from typing import NamedTuple

from sqlmodel import Session, col, select

from incident_memory.model.phrasing import shortened
from incident_memory.model.search import Caution, Recommendation
from incident_memory.runbooks.evidence import evidence, warning
from incident_memory.runbooks.links import linked_runbooks, links_in
from incident_memory.runbooks.outcomes import standing_uses
from incident_memory.runbooks.ranking import Candidate, ranked
from incident_memory.runbooks.records import get_runbooks
from incident_memory.runbooks.trust import rated
from incident_memory.search.engine import Recall
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.store.tables.runbooks import OutcomeRow, RunbookRow

LEAST_TEXT_CONFIDENCE = 0.03


class Advice(NamedTuple):
    runbooks: list[Recommendation]
    cautions: list[Caution]
    """Runbooks that failed on the precedents, also those past the limit."""


def recommend(session: Session, question: Question, recall: Recall) -> Advice:
    precedents = {twin: hit.confidence for hit in recall.precedents for twin in (hit.id, *hit.twins)}
    by_text = _text_relevance(recall.runbook_hits)
    linked = _linked(session, question.query.text)
    tried = select(OutcomeRow.runbook_id).where(col(OutcomeRow.incident_id).in_(precedents)).distinct()
    runbook_ids = list(dict.fromkeys([*by_text, *sorted(linked), *(sorted(session.exec(tried)) if precedents else ())]))
    if not runbook_ids:
        return Advice([], [])
    uses = standing_uses(session, runbook_ids, question.before)
    candidates = [
        Candidate(each, uses[each], precedents, question.now, each in linked, by_text.get(each, 0.0))
        for each in runbook_ids
    ]
    order = ranked([each for each in candidates if each.relevance or each.uses_here], recall.cutoffs.seen_before)
    shown, failed = order[: question.query.limit], [candidate for candidate in order if candidate.lets_down][::-1][:3]
    runbooks = get_runbooks(session, [candidate.runbook_id for candidate in (*shown, *failed)])

    def described(candidate: Candidate) -> Recommendation:
        standing = rated(runbooks[candidate.runbook_id], candidate.uses, question.now)
        words = {"evidence": evidence(candidate), "warning": warning(candidate, standing)}
        return Recommendation(**dict(standing) | words, relevance=candidate.relevance, avoid=candidate.lets_down)

    cautions = [
        Caution(text=f'{each.id} "{shortened(each.title, 60)}" {each.warning}.', runbook_id=each.id)
        for each in map(described, failed)
    ]
    return Advice([described(candidate) for candidate in shown], cautions)


def _text_relevance(hits: list[Hit]) -> dict[str, float]:
    """In the ranker's order, on the scale of a confidence."""
    best = max((hit.confidence for hit in hits), default=0.0)
    if best < LEAST_TEXT_CONFIDENCE:
        return {}
    return {hit.id: best * share for hit in hits if (share := hit.score / hits[0].score) >= 0.5}


def _linked(session: Session, text: str) -> set[str]:
    links = links_in(text)
    sources = session.exec(select(RunbookRow.id, RunbookRow.source)).all() if links else []
    return linked_runbooks(links, dict(sources))
