"""Stores what a person decided about an incident's facts."""

from collections.abc import Mapping
from typing import Any

from incident_memory.documents.typed_times import TypedTimes
from incident_memory.errors import InvalidInputError
from incident_memory.incidents.writer import IncidentWriter
from incident_memory.model.confirmation import Decision, DecisionKind
from incident_memory.model.incident import BasedField, Incident


def decide(writer: IncidentWriter, incident: Incident, decisions: Mapping[BasedField, Decision]) -> Incident:
    values: dict[BasedField, Any] = {name: _value(incident, name, each) for name, each in decisions.items()}
    start, end = (values.get(name) for name in ("started_at", "resolved_at"))
    typed = TypedTimes(incident).course(*(each if isinstance(each, str) else None for each in (start, end)))
    values |= {name: typed[name] for name in values if name in typed}
    return writer.confirm(incident, values, {name: _quote(incident, name, each) for name, each in decisions.items()})


def _value(incident: Incident, name: BasedField, decision: Decision) -> Any:
    """A typed time is still text."""
    if decision.kind is DecisionKind.UNKNOWN:
        return [] if name == "root_causes" else None
    if decision.kind is DecisionKind.CONFIRM:
        if name not in incident.shown_basis:
            raise InvalidInputError.about(name, "there is nothing to confirm; pick or type a value")
        return getattr(incident, name) or incident.shown_basis[name].quote
    if not (text := decision.text.strip()):
        raise InvalidInputError.about(name, "type a value, or say that it is not known")
    return [text] if name == "root_causes" else text


def _quote(incident: Incident, name: BasedField, decision: Decision) -> str | None:
    if decision.kind is DecisionKind.CONFIRM:
        return incident.shown_basis[name].quote
    return decision.text if decision.kind is DecisionKind.PICK else None
