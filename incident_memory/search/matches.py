"""Turns hits into the matches that people read."""

from collections.abc import Sequence

from sqlmodel import Session

from incident_memory.incidents.records import get_incidents
from incident_memory.model.incident import Incident, IncidentBrief
from incident_memory.model.search import Match
from incident_memory.search.document import searchable_text
from incident_memory.search.explanation import differences, reasons
from incident_memory.search.ranked import Hit, Question
from incident_memory.search.snippet import snippet


def matches_of(session: Session, hits: Sequence[Hit], question: Question, precedents: Sequence[Hit]) -> list[Match]:
    incidents = get_incidents(session, [hit.id for hit in hits])
    precedent_ids = {hit.id for hit in precedents}
    return [_match(hit, incidents[hit.id], question, hit.id in precedent_ids) for hit in hits if hit.id in incidents]


def _match(hit: Hit, incident: Incident, question: Question, is_precedent: bool) -> Match:
    same_severity = question.severity is not None and question.severity is incident.severity
    fingerprint = hit.fingerprint.model_copy(update={"severity_match": float(same_severity)})
    text = searchable_text(incident)
    return Match(
        incident=IncidentBrief.of(incident),
        score=hit.score,
        is_precedent=is_precedent,
        fingerprint=fingerprint,
        reasons=reasons(hit, fingerprint, incident, question),
        differences=differences(hit, fingerprint, incident, question, f"{incident.title}\n{text}"),
        matched_terms=hit.matched_terms,
        passage=snippet(incident.title, text, hit, question),
        count=hit.count,
    )
