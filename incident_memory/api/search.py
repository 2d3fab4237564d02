"""Search routes."""

from functools import partial
from typing import Annotated

import fastapi
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from incident_memory.model.search import Answer, Mark, MarkList, NewMark, Profile, Query
from incident_memory.serving.context import Memory, Who, in_search_queue, refusals

router = APIRouter(tags=["search"])


@router.post("/search", response_model=Answer, responses=refusals(404))
async def search(query: Query, memory: Memory, request: Request) -> Response:
    """Have we seen this? The nearest matches come back whatever the verdict; `is_precedent` tells them apart."""
    is_slow = query.profile is Profile.CLASSIC  # Its first search reads the whole store.
    run = run_in_threadpool if is_slow else partial(in_search_queue, request)
    answer = await run(lambda: memory.search(**query.given()).model_dump_json())
    # Given the model itself, FastAPI would validate it again.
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
