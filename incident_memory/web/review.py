"""The review of a period, and ticking off its action items."""

from contextlib import suppress
from datetime import timedelta

from fastapi import APIRouter, Request, Response

from incident_memory.documents.typed_times import TypedTimes
from incident_memory.errors import InvalidInputError, NotFoundError
from incident_memory.memory import IncidentMemory
from incident_memory.model.clock import local_date
from incident_memory.model.review import FollowUp
from incident_memory.serving.context import Memory
from incident_memory.web.charts import incidents_chart
from incident_memory.web.forms import Asked, Complaint, Fields, Posted
from incident_memory.web.rendering import download, page, see

router = APIRouter(prefix="/review")
_SCOPE = ("days", "since", "until", "service", "limit")


@router.get("")
def show_review(request: Request, memory: Memory, asked: Asked) -> Response:
    scope = asked.only(*_SCOPE)
    if scope["since"]:
        scope["days"] = ""
    try:
        bounds = TypedTimes().moments(since=scope["since"], until=scope["until"])
        report = memory.review.report(**{name: value for name, value in scope.items() if value} | bounds)
    except InvalidInputError as error:
        return page(request, "review", scope=scope, report=None, complaint=Complaint.of(error, "since", "until"))
    last_day = local_date(report.until - timedelta.resolution)
    if asked.text("format") == "md":
        return download(memory.review.markdown(report), "text/markdown", f"review-{last_day}.md")
    context = {"last_day": last_day, "chart": incidents_chart(report.weeks), "ticked": _ticked(memory, asked)}
    return page(request, "review", scope=scope, report=report, stored=memory.incidents.list(limit=1).total, **context)


@router.post("/action-items/{id}/{uid}")
def tick_action_item(id: str, uid: str, memory: Memory, asked: Asked, form: Posted) -> Response:
    item = memory.incidents.tick(id, uid, text=form.text("text"), done=form.text("done") == "yes")
    return see("/review", "action-items", **asked.only(*_SCOPE), ticked=item.uid if item.done else None)


def _ticked(memory: IncidentMemory, asked: Fields) -> FollowUp | None:
    """The item that was just ticked off, which has left the lists, so that it can be reopened."""
    with suppress(NotFoundError):
        item = memory.incidents.action_item(asked.text("ticked"))
        return item if item.done else None
    return None
