"""Whether a runbook is about this alert: its service, and what is wrong with it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from sqlmodel import Session, col, select

from incident_memory.model.runbook import Runbook
from incident_memory.model.service import service_key, service_keys_in
from incident_memory.runbooks.elo import SCORES, Use
from incident_memory.search.ranking.question import Hit, Question
from incident_memory.search.text.terms import count_terms
from incident_memory.store.tables.incidents import IncidentRow

CLEAR_CONFIDENCE = 0.3
CLEAR_SHARE = 0.3
_READ = 2_000


@dataclass(frozen=True)
class Scope:
    given: str
    """The key of the service that was given with the alert, if any."""
    named: set[str]
    precedent_services: dict[str, str]

    @classmethod
    def of(cls, session: Session, question: Question, precedents: Collection[str]) -> Self:
        given = service_key(question.query.service)
        wanted = select(IncidentRow.id, IncidentRow.service_key).where(col(IncidentRow.id).in_(precedents))
        services = dict(session.exec(wanted).all()) if precedents else {}
        return cls(given, {given, *service_keys_in(question.query.text[:_READ])}, services)

    def is_foreign(self, runbook: Runbook, uses: Sequence[Use]) -> bool:
        if runbook.service:
            return service_key(runbook.service) not in self.named
        helped = {self.precedent_services.get(use.incident_id or "") for use in uses if SCORES[use.result]} - {None}
        return bool(helped) and not helped & {"", *self.named}

    def clearly_fits(self, runbook: Runbook, hit: Hit) -> bool:
        """Naming the service is not enough: it must hold a good share of what else the alert says."""
        if hit.confidence < CLEAR_CONFIDENCE:
            return False
        if self.given and runbook.service and service_key(runbook.service) not in self.named:
            return False
        on_the_service = sum(hit.resemblance.term_weights.get(term, 0) for term in count_terms(runbook.service or ""))
        rest = max(1 - on_the_service, 0.1)
        share = (hit.resemblance.parts.get("coverage", 0) - on_the_service) / rest
        return share >= CLEAR_SHARE
