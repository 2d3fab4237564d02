"""Responders' marks: "same" or "not the same". The latest word on a match stands."""

from datetime import datetime
from uuid import uuid4

from sqlmodel import Session, col, or_, select

from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident
from incident_memory.model.masking import masked
from incident_memory.model.search import Mark, NewMark
from incident_memory.model.secrets import mask_secrets
from incident_memory.search.ranking.question import Question, alert_of
from incident_memory.search.text.paste import read_paste
from incident_memory.search.text.wording import key_of, wording
from incident_memory.store.tables.search import MarkRow

_LONG = 8_000


def record_mark(session: Session, new: NewMark, *, now: datetime, actor: str | None = None) -> Mark:
    precedent = get_incident(session, new.precedent_id)
    incident = get_incident(session, new.incident_id) if new.incident_id else None
    text = new.text or (alert_of(incident) if incident else None)
    if not text:
        raise InvalidInputError("text or incident_id: say which search or incident the match was offered for")
    if incident and incident.id == precedent.id:
        raise InvalidInputError.about("precedent_id", f"{precedent.id} cannot be its own precedent")
    mark = Mark(
        uid=uuid4().hex,
        precedent_id=precedent.id,
        same=new.same,
        text=text,
        incident_id=incident.id if incident else None,
        service=new.service or (incident.service if incident else None),
        actor=actor,
        marked_at=now,
    )
    mark = masked(mark)
    session.add(MarkRow(**dict(mark), text_key=text_key(text)))
    return mark


def marks_for(session: Session, question: Question) -> dict[str, bool]:
    """What was said of each precedent for this alert, ids and readings aside, or for the incident asked about."""
    about = col(MarkRow.text_key) == text_key(question.query.text)
    if question.exclude:
        about = or_(about, col(MarkRow.incident_id) == question.exclude)
    wanted = select(MarkRow.precedent_id, MarkRow.same).where(about).order_by(col(MarkRow.marked_at))
    if question.before:
        # A word on the very incident holds whenever it was said; any other must have been known by then.
        known = col(MarkRow.marked_at) < question.before
        wanted = wanted.where(or_(known, col(MarkRow.incident_id) == (question.exclude or "")))
    return dict(session.exec(wanted).all())


def all_marks(session: Session) -> list[Mark]:
    """Oldest first."""
    rows = session.exec(select(MarkRow).order_by(col(MarkRow.marked_at)))
    return [Mark(**row.model_dump(exclude={"text_key"})) for row in rows]


def text_key(text: str) -> int:
    """A long log is known by its telling lines."""
    return key_of(wording(mask_secrets(read_paste(text).gravest if len(text) > _LONG else text)[0]))
