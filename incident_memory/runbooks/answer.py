"""The whole answer to "have we seen this?": the precedents, with what was tried on them and what to try now."""

from sqlmodel import Session

from incident_memory.incidents.records import get_incident
from incident_memory.model.search import Answer, Query
from incident_memory.runbooks.outcomes import runbooks_used
from incident_memory.runbooks.recommendation import recommend
from incident_memory.search.engine import Engine, Recall
from incident_memory.search.ranking.explanation import look_alike_warning
from incident_memory.search.ranking.matches import matches_of
from incident_memory.search.ranking.question import Question
from incident_memory.store.database import Database

_CAUSES_COMPARED = 3


def recalled(database: Database, engine: Engine, query: Query) -> tuple[Question, Recall]:
    if query.exclude:
        with database.read() as session:
            query = query.model_copy(update={"exclude": get_incident(session, query.exclude).id})
    question = engine.question(query)
    return question, engine.recall(question)


def answer(session: Session, question: Question, recall: Recall) -> Answer:
    limit = question.query.limit
    matches = matches_of(session, recall.hits[: max(limit, _CAUSES_COMPARED)], question, recall.precedents)
    pages = {hit.id: (*hit.twins, hit.id) for hit in recall.hits[:limit]}
    used = runbooks_used(session, [page for each in pages.values() for page in each], question.before)
    advice = recommend(session, question, recall)
    look_alikes = look_alike_warning(matches[:_CAUSES_COMPARED], question)
    return Answer(
        verdict=recall.verdict,
        confidence=recall.confidence,
        mode=recall.mode,
        matches=[
            match.model_copy(update={"runbooks_used": [use for page in pages[match.incident.id] for use in used[page]]})
            for match in matches
            if match.incident.id in pages
        ],
        runbooks=advice.runbooks,
        warnings=[look_alikes, *advice.warnings] if look_alikes else advice.warnings,
        notices=recall.notices,
        error_signature=question.signature,
    )
