"""The ranking of runbooks, one runbook with its outcomes, and adding one."""

from fastapi import APIRouter, Request, Response

from incident_memory.memory import IncidentMemory
from incident_memory.model.access import Role
from incident_memory.model.base import utc_now
from incident_memory.model.runbook import Label
from incident_memory.serving.context import Memory, Who
from incident_memory.web.charts import rating_chart
from incident_memory.web.forms import CORRECTABLE, Asked, Complaint, Fields, Posted
from incident_memory.web.live import outcome_flash, record_clicked
from incident_memory.web.paging import Paging
from incident_memory.web.rendering import page, see

router = APIRouter(prefix="/runbooks")


@router.get("")
def list_runbooks(request: Request, memory: Memory, asked: Asked) -> Response:
    filters, everyone = asked.only("title", "label"), memory.runbooks.list()
    words = filters["title"].casefold().split()
    ranked = [
        (rank, runbook)
        for rank, runbook in enumerate(everyone, 1)
        if filters["label"] in ("", runbook.label)
        and all(word in f"{runbook.id} {runbook.title} {runbook.service or ''}".casefold() for word in words)
    ]
    paging = Paging("/runbooks", filters, max(asked.number("page"), 1), len(ranked))
    context = {"ranked": ranked[paging.shown], "stored": len(everyone), "labels": list(Label)}
    return page(request, "runbooks", filters=filters, paging=paging, **context)


@router.get("/new")
def new_runbook(request: Request, who: Who) -> Response:
    who.require(Role.WRITE)
    return page(request, "runbook_form", form=Fields())


@router.post("")
def add_runbook(request: Request, memory: Memory, form: Posted) -> Response:
    try:
        runbook = memory.runbooks.add(**form.only("title", "body", "service", "source"))
    except CORRECTABLE as error:
        complaint = Complaint.of(error, "title", "body", "service", "source")
        return page(request, "runbook_form", form=form, complaint=complaint)
    return see(f"/runbooks/{runbook.id}", done="saved")


@router.get("/{id}")
def show_runbook(request: Request, id: str, memory: Memory, asked: Asked) -> Response:
    return _runbook_page(request, memory, id, asked, Complaint())


@router.post("/{id}/outcomes")
def record_outcome(request: Request, id: str, memory: Memory, who: Who, form: Posted) -> Response:
    try:
        outcome = record_clicked(memory, who, form.text("incident_id"), form)
    except CORRECTABLE as error:
        return _runbook_page(request, memory, id, form, Complaint.of(error, "incident_id", "note", "used_at"))
    return see(f"/runbooks/{outcome.runbook_id}", "" if outcome.already_stood else "outcomes", **outcome_flash(outcome))


@router.post("/{id}/outcomes/{outcome}/retract")
def retract_outcome(outcome: int, memory: Memory, who: Who) -> Response:
    return see(f"/runbooks/{memory.runbooks.retract_outcome(outcome, actor=who.name).runbook_id}", "outcomes")


def _runbook_page(
    request: Request, memory: IncidentMemory, reference: str, form: Fields, complaint: Complaint
) -> Response:
    runbook = memory.runbooks.get(reference)
    paging = Paging(f"/runbooks/{runbook.id}", {}, max(form.number("page"), 1), len(runbook.outcomes))
    first, _, rest = runbook.body.lstrip().partition("\n")
    return page(
        request,
        "runbook",
        runbook=runbook,
        body=rest if first.strip("# \r") == runbook.title else runbook.body,
        chart=rating_chart(runbook, memory.runbooks.rating_curve(runbook, utc_now())),
        outcomes=runbook.outcomes[::-1][paging.shown],
        paging=paging,
        form=form,
        complaint=complaint,
    )
