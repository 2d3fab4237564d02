"""The review, and ticking off an action item."""

from typing import Annotated

from fastapi import APIRouter, Query

from incident_memory.api.wiring import Memory, refusals
from incident_memory.model.review import FollowUp, Report, ReviewScope, Tick

router = APIRouter(tags=["review"])


@router.get("/review")
def review(scope: Annotated[ReviewScope, Query()], memory: Memory) -> Report:
    """What repeated in a period, what it cost, and what is still owed."""
    return memory.review.report(**scope.given())


@router.patch("/incidents/{id}/action-items/{number}", responses=refusals(404, 409))
def tick_action_item(id: str, number: int, tick: Tick, memory: Memory) -> FollowUp:
    """Sets this item alone, counted from 1. With `text`, it is followed if it has moved, and refused if reworded."""
    return memory.review.tick(id, number, **tick.given())
