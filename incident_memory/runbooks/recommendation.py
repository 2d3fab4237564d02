"""Which runbooks to try for an alert, and which to avoid."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlmodel import Session, col, select

from incident_memory.model.incident import Incident
from incident_memory.model.phrasing import shortened
from incident_memory.model.runbook import Label, Runbook
from incident_memory.model.search import Caution, Recommendation
from incident_memory.runbooks.evidence import evidence, warning
from incident_memory.runbooks.fit import CLEAR_CONFIDENCE, Scope
from incident_memory.runbooks.links import linked_runbooks, links_in
from incident_memory.runbooks.outcomes import standing_uses
from incident_memory.runbooks.ranking import Candidate, ranked
from incident_memory.runbooks.records import accepted_drafts, get_runbooks, places_of
from incident_memory.runbooks.steps import first_steps
from incident_memory.runbooks.track_records import TrackRecords
from incident_memory.runbooks.trust import label_of, rated
from incident_memory.search.engine import Recall
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.store.database import has_rows, until_a_write
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.runbooks import RunbookRow

LEAST_TEXT_CONFIDENCE = 0.03


class Advice(NamedTuple):
    runbooks: list[Recommendation]
    cautions: list[Caution]
    """Runbooks that failed on the precedents, also those past the limit."""


def recommend(
    session: Session, question: Question, recall: Recall, this_event: Collection[Incident], records: TrackRecords
) -> Advice:
    """Without any incidents the search is one of runbooks, and lists the nearest too."""
    if not has_rows(session, RunbookRow):
        return Advice([], [])
    precedents = {twin: hit.confidence for hit in recall.precedents for twin in (hit.id, *hit.twins)}
    by_text = _text_relevance(recall.runbook_hits)
    linked = _linked(session, "\n".join([*(link for each in this_event for link in each.links), question.query.text]))
    drafted = _drafted_from(session, precedents)
    uses = standing_uses(session, before=question.before, incident_ids=precedents) if precedents else {}
    hits = {hit.id: hit for hit in recall.runbook_hits}
    known = dict.fromkeys([*sorted(linked), *sorted(uses), *drafted])
    may_fit = [each for each in by_text if each in known or hits[each].confidence >= CLEAR_CONFIDENCE]
    if not (runbook_ids := list(dict.fromkeys([*(by_text if recall.store_is_empty else may_fit), *known]))):
        return Advice([], [])
    runbooks = get_runbooks(session, runbook_ids)
    overall = records.of(session, list(runbooks.values()), question.before)
    scope = Scope.of(session, question, precedents if uses else ())
    candidates = [
        Candidate(
            each,
            overall[each],
            sorted(uses.get(each, ())),
            precedents,
            question.now,
            linked=each in linked,
            text_relevance=by_text.get(each, 0.0),
            drafted=drafted.get(each, 0.0),
            is_foreign=scope.is_foreign(runbooks[each], uses.get(each, ())),
        )
        for each in runbook_ids
        if each in runbooks and not runbooks[each].state.is_retired
    ]
    fitting = {each.runbook_id for each in candidates if _fits(each, runbooks[each.runbook_id], hits, scope)}
    listed = [each for each in candidates if each.runbook_id in fitting or recall.store_is_empty]
    order = ranked(listed, recall.cutoffs.seen_before)
    shown, failed = order[: question.query.limit], [candidate for candidate in order if candidate.lets_down][::-1][:3]
    first = next((each for each in shown if each.runbook_id in fitting and not each.lets_down), None)

    def described(candidate: Candidate) -> Recommendation:
        runbook = runbooks[candidate.runbook_id]
        standing = rated(runbook, candidate.record, question.now)
        return Recommendation(
            **dict(standing),
            evidence=evidence(candidate),
            warning=warning(candidate, standing),
            relevance=candidate.relevance,
            avoid=candidate.lets_down,
            fits=runbook.id in fitting,
            steps=first_steps(runbook.body) if candidate is first else [],
        )

    cautions = [
        Caution(text=f'{each.id} "{shortened(each.title, 60)}" {each.warning}.', runbook_id=each.id)
        for each in map(described, failed)
    ]
    return Advice([described(candidate) for candidate in shown], cautions)


def _fits(candidate: Candidate, runbook: Runbook, hits: Mapping[str, Hit], scope: Scope) -> bool:
    if candidate.uses_here or candidate.linked or candidate.drafted:
        return True
    if runbook.id not in hits or label_of(candidate.record, candidate.now) is Label.FAILING:
        return False
    return scope.clearly_fits(runbook, hits[runbook.id])


def _text_relevance(hits: list[Hit]) -> dict[str, float]:
    """In the ranker's order, on the scale of a confidence."""
    best = max((hit.confidence for hit in hits), default=0.0)
    if best < LEAST_TEXT_CONFIDENCE:
        return {}
    return {hit.id: best * share for hit in hits if (share := hit.score / hits[0].score) >= 0.5}


def _linked(session: Session, text: str) -> set[str]:
    links = links_in(text)
    return linked_runbooks(links, until_a_write(session, places_of)) if links else set()


def _drafted_from(session: Session, precedents: Mapping[str, float]) -> dict[str, float]:
    """The accepted drafts that hold a precedent's fix, each with the confidence in the surest such precedent."""
    if not (drafts := until_a_write(session, accepted_drafts) if precedents else {}):
        return {}
    ids = dict(session.exec(select(IncidentRow.uid, IncidentRow.id).where(col(IncidentRow.id).in_(precedents))).all())
    sources = {each: [precedents[ids[uid]] for uid in uids if uid in ids] for each, uids in drafts.items()}
    return {each: max(confidences) for each, confidences in sources.items() if confidences}
