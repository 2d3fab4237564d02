"""A search's answer, with how often it has happened. This reads the sure precedents alone, never the history."""

from datetime import datetime, timedelta

from sqlalchemy import bindparam
from sqlmodel import Session, col

from incident_memory.model.incident import Status
from incident_memory.model.phrasing import spoken_age
from incident_memory.model.review import RECENT_DAYS, Recurrence
from incident_memory.model.search import Answer, Query, Verdict
from incident_memory.review.facts import FACTS, Facts
from incident_memory.review.follow_ups import MOST_SHOWN, open_follow_ups, with_promise
from incident_memory.runbooks.answer import answer, recalled
from incident_memory.search.engine import Engine, Recall
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.search.text.document import wording_of_service
from incident_memory.store.database import Database
from incident_memory.store.tables.incidents import IncidentRow

STILL_THIS_ONE = timedelta(hours=12)
MOST_READ = 120
_FACTS_OF = FACTS.where(col(IncidentRow.id).in_(bindparam("ids", expanding=True)))


def ask(database: Database, engine: Engine, query: Query) -> Answer:
    question, recall = recalled(database, engine, query)
    with database.read() as session:
        found = answer(session, question, recall)
        return found.model_copy(update={"recurrence": recurrence_of(session, question, recall)})


def recurrence_of(session: Session, question: Question, recall: Recall) -> Recurrence | None:
    if recall.verdict is not Verdict.SEEN_BEFORE:
        return None
    hits = [hit for hit in recall.precedents if hit.confidence >= recall.cutoffs.seen_before]
    counted = {hit.id for hit in hits}
    # The page that has just come in is terse, and may be far behind the written-up precedents.
    behind = [hit for hit in recall.hits if hit.confidence >= recall.cutoffs.seen_before and hit.id not in counted]
    alike = _of_one_service(_pages(session, hits + behind), question)
    pages = [(hit, read) for hit, read in alike if hit.id in counted]
    earlier = [each for _, read in pages for each in read if not _is_this_one(each, question)]
    if not earlier:
        return None
    earlier.sort(key=lambda each: each.age_order, reverse=True)
    unread = [(hit.count - len(read), read) for hit, read in pages if hit.count > len(read)]
    count = len(earlier) + sum(more for more, _ in unread) + 1
    recent = sum(_is_recent(each, question.now) for each in earlier) + 1
    # A search stops at so many hits, and so many copies of each are read.
    cut_short = len(hits) == len(recall.hits) > MOST_SHOWN
    if recent > 1:
        cut_short |= any(_is_recent(read[0], question.now) for _, read in unread)
        how_often = f"{ordinal(recent)} time in {RECENT_DAYS} days"
    else:
        last = earlier[0].started_at
        how_often = f"{ordinal(count)} time" + (f", last {spoken_age(question.now - last)}" if last else "")
    follow_ups = open_follow_ups(earlier, question.now.date())
    return Recurrence(
        summary=with_promise(f"At least the {how_often}" if cut_short else how_often, follow_ups),
        count=count,
        recent_count=recent,
        incidents=[each.occurrence() for each in earlier[:MOST_SHOWN]],
        open_follow_ups=follow_ups,
        ongoing_id=next((each.id for _, read in alike for each in read if _is_this_one(each, question)), None),
    )


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"


def _pages(session: Session, hits: list[Hit]) -> list[tuple[Hit, list[Facts]]]:
    """Each hit with the newest of its identical pages, oldest first. Better hits get more of the allowance."""
    wanted, allowance = [], MOST_READ
    for hit in hits:
        wanted.append([*hit.twins, hit.id][-max(allowance, 1) :])
        allowance -= len(wanted[-1])
    rows = session.connection().execute(_FACTS_OF, {"ids": [each for ids in wanted for each in ids]})
    found = {row.id: Facts._make(row) for row in rows}
    read = [[found[each] for each in ids if each in found] for ids in wanted]
    return [(hit, facts) for hit, facts in zip(hits, read, strict=True) if facts]


def _of_one_service(pages: list[tuple[Hit, list[Facts]]], question: Question) -> list[tuple[Hit, list[Facts]]]:
    """The same trouble on another service is a precedent, but not this failure coming back."""
    services = [wording_of_service(read[-1].service) for _, read in pages]
    meant = wording_of_service(question.query.service) or next(filter(None, services), "")
    return [page for page, own in zip(pages, services, strict=True) if own in ("", meant) or page[0].marked_same]


def _is_this_one(incident: Facts, question: Question) -> bool:
    """Whoever pastes an alert has often been paged for it, and that page is in the store already."""
    if question.exclude or not incident.started_at or question.now - incident.started_at > STILL_THIS_ONE:
        return False
    return incident.resolved_at > question.now if incident.resolved_at else incident.status == Status.OPEN


def _is_recent(incident: Facts, now: datetime) -> bool:
    return incident.started_at is not None and now - incident.started_at <= timedelta(days=RECENT_DAYS)
