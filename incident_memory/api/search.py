"""Search routes."""

from typing import Annotated

import fastapi
from fastapi import APIRouter, Request, Response

from incident_memory.model.search import Answer, Mark, MarkList, NewMark, Query
from incident_memory.serving.context import Memory, Who, in_search_queue, refusals

router = APIRouter(tags=["search"])


@router.post("/search", response_model=Answer, responses=refusals(404))
async def search(query: Query, memory: Memory, request: Request) -> Response:
    """Have we seen this? The nearest matches come back whatever the verdict; `is_precedent` tells them apart."""
    # Given the model itself, FastAPI would wait for a second thread to validate it again.
    answer = await in_search_queue(request, lambda: memory.search(**query.given()).model_dump_json())
    return Response(answer, media_type="application/json")


@router.post("/marks", status_code=201, responses=refusals(404))
def mark(body: NewMark, memory: Memory, who: Who) -> Mark:
    """Say that a match is the same failure, or is not. It holds for that alert and for its incident."""
    return memory.searches.mark(**body.given(), actor=who.name)


@router.get("/marks", responses=refusals(404))
def list_marks(
    memory: Memory, incident_id: str | None = None, limit: Annotated[int, fastapi.Query(ge=1, le=5000)] = 500
) -> MarkList:
    """The standing marks: all, or those that concern an incident."""
    return MarkList(marks=memory.searches.marks(incident_id, limit=limit))


@router.delete("/marks/{uid}", status_code=204, responses=refusals(404))
def unmark(uid: str, memory: Memory) -> None:
    """Take a mark back."""
    memory.searches.unmark(uid)
