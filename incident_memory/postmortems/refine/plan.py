"""How much model an incident deserves."""

from dataclasses import dataclass

from incident_memory.llm.choice import Tier
from incident_memory.llm.providers import Effort
from incident_memory.model.postmortem import Audience, Section
from incident_memory.model.severity import Severity
from incident_memory.postmortems.checks.checker import CUSTOMER_FORM, SHORT_FORM


@dataclass(frozen=True)
class Plan:
    sections: tuple[Section, ...]
    tier: Tier
    effort: Effort


def plan_for(severity: Severity | None, audience: Audience) -> Plan:
    """A severity that stays unknown gets the plan of a SEV2."""
    sections = SHORT_FORM if severity in (Severity.SEV3, Severity.SEV4) else tuple(Section)
    sections = CUSTOMER_FORM if audience is Audience.CUSTOMER else sections
    return Plan(sections, Tier.LARGE, "medium") if severity is Severity.SEV1 else Plan(sections, Tier.MEDIUM, "low")
