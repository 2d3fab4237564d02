"""An incident's stored drafts. Nothing here overwrites one. Writes need a `Database.write` session."""

from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlmodel import Session, col, select

from incident_memory.errors import ConflictError, InvalidInputError, NotFoundError
from incident_memory.model.masking import masked
from incident_memory.model.postmortem import Audience, DraftOrigin, Feedback, Refinement, Version
from incident_memory.store.tables.postmortems import DraftRow


class DraftVersions:
    def __init__(self, session: Session, incident_id: str) -> None:
        self._session = session
        self._incident_id = incident_id
        wanted = select(DraftRow).where(DraftRow.incident_id == incident_id)
        self._rows = list(session.exec(wanted.order_by(col(DraftRow.created_at), col(DraftRow.uid))))

    def versions(self) -> list[Version]:
        return [self.version_of(row) for row in self._rows]

    def texts_before(self, row: DraftRow) -> list[str]:
        return [one.markdown for one in self._rows[: self.number_of(row) - 1] if one.audience == row.audience]

    def find(self, version: int | None, audience: Audience = Audience.INTERNAL) -> DraftRow:
        """That version, or the audience's current one."""
        if version is None and (current := self.current(audience)):
            return current
        if version is None:
            raise NotFoundError(f"{self._incident_id} has no {audience} draft yet; `postmortem draft` makes one")
        if not 1 <= version <= len(self._rows):
            raise NotFoundError(f"{self._incident_id} has no draft version {version}; `postmortem versions` lists them")
        return self._rows[version - 1]

    def current(self, audience: str) -> DraftRow | None:
        """A person's work stays current, however often the draft is generated again."""
        rows = [row for row in self._rows if row.audience == audience]
        touched = [row for row in rows if _is_a_persons(row)]
        return max(reversed(touched), key=_touched_at) if touched else next(reversed(rows), None)

    def add_template(self, markdown: str, audience: Audience, *, now: datetime, actor: str | None) -> DraftRow:
        made = [row for row in self._rows if (row.audience, row.origin) == (audience, DraftOrigin.TEMPLATE)]
        if made and made[-1].markdown == masked(markdown):
            return made[-1]
        return self.add(markdown, audience, DraftOrigin.TEMPLATE, now=now, actor=actor)

    def add_edit(self, markdown: str, base_version: int, *, now: datetime, actor: str | None) -> DraftRow:
        base = self.find(base_version)
        current = self.find(None, Audience(base.audience))
        if not markdown.strip():
            raise InvalidInputError.about("markdown", "is empty; nothing was saved")
        if masked(markdown) == current.markdown:
            return current
        if _is_a_persons(current) and current is not base and _touched_at(current) >= base.created_at:
            raise ConflictError(
                f"version {self.number_of(current)} was saved{f' by {current.actor}' if current.actor else ''} after "
                f"version {base_version}, which you started from; nothing was saved. Bring your changes into that one"
            )
        return self.add(markdown, Audience(base.audience), DraftOrigin.PERSON, now=now, actor=actor)

    def add(self, markdown: str, audience: Audience, origin: DraftOrigin, *, now: datetime, **fields: Any) -> DraftRow:
        row = DraftRow(
            uid=uuid4().hex,
            incident_id=self._incident_id,
            audience=audience,
            origin=origin,
            markdown=masked(markdown),
            created_at=self._after_all(now),
            **masked(fields),
        )
        self._session.add(row)
        self._rows.append(row)
        return row

    def accept(self, row: DraftRow, *, now: datetime, actor: str | None) -> None:
        """Accepting a model's draft as it is also answers whether it needed rewriting."""
        if not (row.accepted_at and row is self.current(row.audience)):
            row.accepted_at, row.accepted_by = self._after_all(now), masked(actor)
        if row.refinement:
            row.feedback = row.feedback or Feedback.ACCEPTED

    def give_feedback(self, version: int | None, feedback: Feedback) -> DraftRow:
        """On that version, or on the last that a model refined."""
        rows = self._rows if version is None else [self.find(version)]
        if not (refined := [row for row in rows if row.refinement]):
            which = f"no draft of {self._incident_id} was" if version is None else f"version {version} was not"
            raise InvalidInputError(f"{which} refined by a model, and feedback is for judging the model's drafts")
        refined[-1].feedback = feedback
        return refined[-1]

    def number_of(self, row: DraftRow) -> int:
        return [one.uid for one in self._rows].index(row.uid) + 1

    def version_of(self, row: DraftRow) -> Version:
        stored = {name: getattr(row, name) for name in Version.model_fields.keys() & DraftRow.model_fields.keys()}
        approved = row.refinement["approved"] if row.refinement else None
        return Version(
            **stored, version=self.number_of(row), current=row is self.current(row.audience), approved=approved
        )

    def _after_all(self, now: datetime) -> datetime:
        """The order must hold when a clock steps back, or two servers' clocks differ."""
        return max([now, *(_touched_at(row) + timedelta(microseconds=1) for row in self._rows)])


def judged_drafts(session: Session, audience: Audience) -> list[tuple[Refinement, Feedback]]:
    """Every refinement that an editor has given a word on."""
    rows = session.exec(select(DraftRow).where(DraftRow.audience == audience, col(DraftRow.feedback).is_not(None)))
    return [(Refinement(**row.refinement), Feedback(row.feedback)) for row in rows if row.refinement and row.feedback]


def _is_a_persons(row: DraftRow) -> bool:
    return row.origin == DraftOrigin.PERSON or row.accepted_at is not None


def _touched_at(row: DraftRow) -> datetime:
    return row.accepted_at or row.created_at
