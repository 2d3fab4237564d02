"""Triage routes."""

from fastapi import APIRouter

from incident_memory.errors import NotFoundError
from incident_memory.model.triage import OnePager, TriageRequest
from incident_memory.serving.context import Memory, refusals

router = APIRouter(tags=["live incidents"])


@router.post("/incidents/{id}/triage", responses=refusals(404, 429, 502))
def triage(id: str, memory: Memory, options: TriageRequest | None = None) -> OnePager:
    """`{id}` may also be `pagerduty:ID`. A stage that fails, a post to Slack included, is named in `notices`."""
    return memory.triage.run(id, **options.given() if options else {})


@router.get("/incidents/{id}/triage", responses=refusals(404))
def latest_triage(id: str, memory: Memory) -> OnePager:
    if not (page := memory.triage.latest(id)):
        raise NotFoundError("that incident has not been triaged yet; POST here to do it")
    return page
