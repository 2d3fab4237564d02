"""`memory.postmortems`. A `str` names a stored incident; a `Path` is a notes or JSON file, and nothing is stored."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqlmodel import Session

from incident_memory.documents.rendering import html_document
from incident_memory.incidents import records
from incident_memory.incidents.changes import edited
from incident_memory.llm.choice import why_no_model
from incident_memory.memory.subject import Subject
from incident_memory.model.base import Progress, no_progress, utc_now
from incident_memory.model.postmortem import (
    Addressed,
    Audience,
    BarReport,
    Draft,
    DraftEdit,
    DraftRequest,
    DraftText,
    Findings,
    NewFeedback,
    Refinement,
    Version,
)
from incident_memory.postmortems.bar import bar_report, rubric
from incident_memory.postmortems.versions import DraftVersions, judged_drafts
from incident_memory.store.tables.postmortems import DraftRow

if TYPE_CHECKING:
    from incident_memory.postmortems.record import Record


class Postmortems(Subject):
    def draft(
        self,
        incident: str | Path,
        *,
        refine: bool = False,
        audience: str = "internal",
        progress: Progress = no_progress,
        actor: str | None = None,
    ) -> Draft:
        """Make a new version. One that a person edited or accepted stays the current one."""
        from incident_memory.postmortems import drafting

        request, record = DraftRequest.checked(refine=refine, audience=audience), self._record(incident)
        made = drafting.make(record, request, self._settings, progress)
        if isinstance(incident, Path):
            version = drafting.unstored(made.audience, made.refinement, utc_now())
        else:
            with self._database.write() as session:
                version = drafting.store_drafts(session, record, made, now=utc_now(), actor=actor)
        record = replace(record, logs_shown=[*record.logs_shown, made.logs_shown])
        return drafting.presented(version, made.markdown, made.refinement, record)

    def get(self, incident: str, version: int | None = None, *, audience: str = "internal") -> Draft:
        """That version, or the audience's current one."""
        wanted = Addressed.checked(audience=audience).audience
        return self._on_history(incident, lambda _, history: history.find(version, wanted), writing=False)

    def versions(self, incident: str) -> list[Version]:
        with self._database.read() as session:
            return DraftVersions(session, records.get_incident(session, incident).id).versions()

    def edit(self, incident: str, markdown: str, *, base_version: int, actor: str | None = None) -> Draft:
        """Save a person's text as a new version; a `ConflictError` if somebody else did since `base_version`."""
        checked = DraftEdit.checked(markdown=markdown, base_version=base_version)
        return self._on_history(
            incident,
            lambda _, history: history.add_edit(checked.markdown, checked.base_version, now=utc_now(), actor=actor),
        )

    def accept(self, incident: str, version: int | None = None, *, actor: str | None = None) -> Draft:
        """Make it the current one, and write its causes and action items back so that searches know them."""
        from incident_memory.postmortems.acceptance import learned
        from incident_memory.postmortems.record import load_record

        def accept(session: Session, history: DraftVersions) -> DraftRow:
            row, found = history.find(version), records.get_incident(session, incident)
            history.accept(row, now=utc_now(), actor=actor)
            if row.audience == Audience.INTERNAL:
                record = load_record(session, found, [], self._settings)
                checked = edited(found, learned(record, row.markdown, history.texts_before(row)))
                words = self._settings.severity_words
                records.rewrite_incident(session, found, checked, now=utc_now(), severity_words=words)
            return row

        return self._on_history(incident, accept)

    def give_feedback(self, incident: str, feedback: str, version: int | None = None) -> Draft:
        """Say whether a refined draft, by default the last, was "accepted" or had to be "rewritten"."""
        checked = NewFeedback.checked(feedback=feedback)
        return self._on_history(incident, lambda _, history: history.give_feedback(version, checked.feedback))

    def check(self, incident: str | Path, markdown: str, *, audience: str = "internal") -> Findings:
        from incident_memory.postmortems.checks.checker import check

        checked = DraftText.checked(markdown=markdown, audience=audience)
        return Findings(problems=check(checked.markdown, self._record(incident), checked.audience))

    def html(self, draft: Draft) -> str:
        """A whole page, for saving."""
        return html_document(draft.markdown, f"Postmortem {draft.incident_id or ''}".strip())

    def bar_report(self, *, audience: str = "internal") -> BarReport:
        wanted = Addressed.checked(audience=audience).audience
        with self._database.read() as session:
            return bar_report(judged_drafts(session, wanted), rubric(wanted, self._settings))

    def why_no_model(self) -> str | None:
        """What to set before a draft can be refined; None when it can."""
        return why_no_model(self._settings)

    def _on_history(
        self, incident: str, act: Callable[[Session, DraftVersions], DraftRow], *, writing: bool = True
    ) -> Draft:
        from incident_memory.postmortems.drafting import presented

        with self._database.write() if writing else self._database.read() as session:
            history = DraftVersions(session, records.get_incident(session, incident).id)
            row = act(session, history)
            version, markdown = history.version_of(row), row.markdown
            refinement = Refinement(**row.refinement) if row.refinement else None
        return presented(version, markdown, refinement, self._record(incident))

    def _record(self, incident: str | Path) -> "Record":
        from incident_memory.postmortems.record import load_record

        if isinstance(incident, Path):
            from incident_memory.postmortems.files import read_incident

            words = self._settings.severity_words
            found = records.draft_incident(read_incident(incident, self._settings), now=utc_now(), severity_words=words)
        else:
            with self._database.read() as session:
                found = records.get_incident(session, incident)
        precedents = self._engine.precedents(found)
        with self._database.read() as session:
            return load_record(session, found, precedents, self._settings)
