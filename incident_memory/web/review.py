"""The review of a period, its groups, and ticking off action items."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request, Response

from incident_memory.documents.typed_times import TypedTimes
from incident_memory.errors import InvalidInputError, NotFoundError
from incident_memory.memory import IncidentMemory
from incident_memory.model.base import utc_now
from incident_memory.model.clock import local_date
from incident_memory.model.review import RECENT_DAYS, FollowUp, Top
from incident_memory.serving.context import Memory, Who
from incident_memory.web.charts import incidents_chart
from incident_memory.web.forms import Asked, Complaint, Fields, Posted
from incident_memory.web.rendering import download, page, see

router = APIRouter(prefix="/review")
_SCOPE = ("days", "since", "until", "service", "limit")
_OLD_ITEMS = ("before", "states", "service")
_MOST_MEMBERS = 100


@router.get("")
def show_review(request: Request, memory: Memory, asked: Asked) -> Response:
    scope = asked.only(*_SCOPE)
    if scope["since"]:
        scope["days"] = ""
    try:
        bounds = TypedTimes().moments(since=scope["since"], until=scope["until"])
        given: dict[str, Any] = {name: value for name, value in scope.items() if value} | bounds
        report = memory.review.report(**given)
    except InvalidInputError as error:
        return page(request, "review", scope=scope, report=None, complaint=Complaint.of(error, "since", "until"))
    last_day = local_date(report.until - timedelta.resolution)
    if asked.text("format") == "md":
        return download(memory.review.markdown(report), "text/markdown", f"review-{last_day}.md")
    context: dict[str, Any] = {
        "last_day": last_day,
        "chart": incidents_chart(report.weeks),
        "ticked": _ticked(memory, asked),
    }
    context["with_drafts"] = memory.runbooks.with_drafts([each.incidents[0].id for each in report.repeats.items])
    return page(request, "review", scope=scope, report=report, stored=memory.incidents.list(limit=1).total, **context)


@router.post("/action-items/{id}/{uid}")
def tick_action_item(id: str, uid: str, memory: Memory, asked: Asked, form: Posted) -> Response:
    item = memory.incidents.tick(id, uid, text=form.text("text"), done=form.text("done") == "yes")
    return see("/review", "action-items", **asked.only(*_SCOPE), ticked=item.uid if item.done else None)


@router.get("/groups/{id}")
def show_group(request: Request, id: str, memory: Memory, asked: Asked) -> Response:
    return _group_page(request, memory, id, asked)


@router.post("/groups/{id}")
def change_group(request: Request, id: str, memory: Memory, who: Who, asked: Asked, form: Posted) -> Response:
    try:
        if "name" in form:
            memory.review.rename_group(id, form.text("name"))
        elif "other" in form:
            memory.review.join_groups([id, form.text("other")], actor=who.name)
        else:
            memory.review.part_group(form.getlist("incidents"), actor=who.name)
    except (InvalidInputError, NotFoundError) as error:
        complaint = Complaint.beside("other", error) if "other" in form else Complaint.of(error, "name")
        return _group_page(request, memory, id, asked, complaint=complaint)
    return see("/review", "repeats", **asked.only(*_SCOPE), done="saved")


@router.get("/old-items")
def show_old_items(request: Request, memory: Memory, asked: Asked) -> Response:
    which = asked.only(*_OLD_ITEMS)
    which["before"] = which["before"] or str(local_date(utc_now()) - timedelta(days=RECENT_DAYS))
    try:
        found = _close(memory, which, state="done", dry_run=True)
    except InvalidInputError as error:
        return page(request, "old_items", which=which, found=None, complaint=Complaint.of(error, "before", "service"))
    return page(request, "old_items", which=which, found=found)


@router.post("/old-items")
def close_old_items(memory: Memory, form: Posted) -> Response:
    _close(memory, form.only(*_OLD_ITEMS), state=form.text("state"))
    return see("/review", done="saved")


def _close(memory: IncidentMemory, which: dict[str, str], **how: object) -> Top[FollowUp]:
    before, unknown_only = TypedTimes().moments(before=which["before"]), which["states"] != "all"
    return memory.review.close_items(**before, service=which["service"], unknown_only=unknown_only, **how)


def _group_page(request: Request, memory: IncidentMemory, id: str, asked: Fields, **context: Complaint) -> Response:
    group = memory.review.group(id)
    members = [memory.incidents.get(each) for each in group.incident_ids[:_MOST_MEMBERS]]
    return page(request, "group", id=id, group=group, members=members, scope=asked.only(*_SCOPE), **context)


def _ticked(memory: IncidentMemory, asked: Fields) -> FollowUp | None:
    """The item that was just ticked off, which has left the lists, so that it can be reopened."""
    with suppress(NotFoundError):
        item = memory.incidents.action_item(asked.text("ticked"))
        return item if item.done else None
    return None
