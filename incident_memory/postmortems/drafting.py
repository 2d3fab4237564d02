"""Makes, stores and presents drafts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident
from incident_memory.llm.choice import why_no_model
from incident_memory.model.base import Progress, no_progress
from incident_memory.model.incident import Incident
from incident_memory.model.postmortem import Audience, Draft, DraftOrigin, DraftRequest, Refinement, Version
from incident_memory.model.search import Match
from incident_memory.postmortems.checks.checker import check
from incident_memory.postmortems.record import Record, load_record
from incident_memory.postmortems.template import render
from incident_memory.postmortems.versions import DraftVersions
from incident_memory.settings import Settings


@dataclass(frozen=True)
class Made:
    audience: Audience
    template: str
    markdown: str
    refinement: Refinement | None = None
    logs_shown: str = ""


def make(record: Record, request: DraftRequest, settings: Settings, progress: Progress) -> Made:
    template = render(record, request.audience, settings)
    if not request.refine:
        return Made(request.audience, template, template)
    if reason := why_no_model(settings):
        raise InvalidInputError(f"cannot refine: {reason}. The template's draft needs no model")
    from incident_memory.postmortems.refine.pipeline import refine

    refined = refine(record, template, request.audience, settings, progress)
    return Made(request.audience, template, refined.markdown, refined.refinement, refined.logs_shown)


def store_template_draft(
    session: Session,
    incident: Incident,
    precedents: Sequence[Match],
    settings: Settings,
    *,
    now: datetime,
    actor: str | None = None,
) -> Version:
    """For use inside another subject's `Database.write` block."""
    record = load_record(session, incident, precedents, settings)
    return store_drafts(session, record, make(record, DraftRequest(), settings, no_progress), now=now, actor=actor)


def store_drafts(session: Session, record: Record, made: Made, *, now: datetime, actor: str | None) -> Version:
    """The template's draft is kept beside a refined one, so that an editor can always go back to it."""
    history = DraftVersions(session, get_incident(session, record.incident.id).id)
    row = history.add_template(made.template, made.audience, now=now, actor=actor)
    if made.refinement:
        kept = {"refinement": made.refinement.model_dump(mode="json"), "logs_shown": made.logs_shown or None}
        row = history.add(made.markdown, made.audience, DraftOrigin.MODEL, now=now, actor=actor, **kept)
    return history.version_of(row)


def unstored(audience: Audience, refinement: Refinement | None, now: datetime) -> Version:
    return Version(
        incident_id=None,
        version=None,
        audience=audience,
        origin=DraftOrigin.MODEL if refinement else DraftOrigin.TEMPLATE,
        current=True,
        approved=refinement.approved if refinement else None,
        created_at=now,
    )


def presented(version: Version, markdown: str, refinement: Refinement | None, record: Record) -> Draft:
    """Checked against the record as it is now."""
    problems = check(markdown, record, version.audience)
    notices = []
    if refinement:
        problems += [problem for problem in refinement.problems if problem.rule.needs_a_model]
        notices += refinement.notices
    if not version.current:
        notices.append(
            f"This is version {version.version}. Another stays the current one, because it is later or a person "
            "edited or accepted it; `postmortem show` prints that one."
        )
    return Draft(**dict(version), markdown=markdown, problems=problems, refinement=refinement, notices=notices)
