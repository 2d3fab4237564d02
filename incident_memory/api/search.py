"""Search routes."""

from fastapi import APIRouter

from incident_memory.model.search import Answer, Mark, NewMark, Query
from incident_memory.serving.context import Memory, Who, refusals

router = APIRouter(tags=["search"])


@router.post("/search", responses=refusals(404))
def search(query: Query, memory: Memory) -> Answer:
    """Have we seen this? The nearest matches come back whatever the verdict; `is_precedent` tells them apart."""
    return memory.search(**query.given())


@router.post("/marks", status_code=201, responses=refusals(404))
def mark(body: NewMark, memory: Memory, who: Who) -> Mark:
    """Say that a match is the same failure, or is not. The same alert is then answered accordingly."""
    return memory.searches.mark(**body.given(), actor=who.name)
