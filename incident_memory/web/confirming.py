"""The list of inferred and missing facts, and the form that settles those of one incident."""

from fastapi import APIRouter, Request, Response

from incident_memory.errors import NotFoundError
from incident_memory.model.access import Role
from incident_memory.model.basis import FIELD_LABELS
from incident_memory.model.confirmation import Decision, DecisionKind
from incident_memory.model.incident import BASED_FIELDS, BasedField
from incident_memory.serving.context import Memory, Who
from incident_memory.web.forms import CORRECTABLE, Asked, Complaint, Fields, Posted
from incident_memory.web.paging import Paging
from incident_memory.web.rendering import page, see

router = APIRouter(prefix="/incidents")


@router.get("/confirm")
def list_unconfirmed(request: Request, memory: Memory, asked: Asked) -> Response:
    waiting = memory.confirmations.unconfirmed()
    paging = Paging("/incidents/confirm", {}, max(asked.number("page"), 1), len(waiting))
    return page(request, "unconfirmed", waiting=waiting[paging.shown], paging=paging, labels=FIELD_LABELS)


@router.get("/{id}/confirm")
def show_facts(request: Request, id: str, memory: Memory, who: Who, asked: Asked) -> Response:
    """`then` has the ids that follow, each closed by a dot, so that the order holds while the list shrinks."""
    who.require(Role.WRITE)
    try:
        return _form(request, memory, id, asked.only("then"), Complaint())
    except NotFoundError:
        if not asked.text("then"):
            raise
        return _onward(id, asked.text("then"))


@router.post("/{id}/confirm")
def save_facts(request: Request, id: str, memory: Memory, form: Posted) -> Response:
    try:
        incident = memory.confirmations.decide(id, _decisions(form), seen=form.text("seen"))
    except CORRECTABLE as error:
        complaint = Complaint.of(error, *BASED_FIELDS)
        # After a conflict, a tick would confirm a value that the person has not read.
        typed = {name: text for name, text in form.items() if complaint.status != 409 or text != DecisionKind.CONFIRM}
        return _form(request, memory, id, typed, complaint)
    return _onward(incident.id, form.text("then"))


def _form(request: Request, memory: Memory, id: str, typed: dict[str, str], complaint: Complaint) -> Response:
    found = memory.confirmations.of(id, every=not typed.get("then"))
    return page(request, "confirm", found=found, typed=typed, labels=FIELD_LABELS, complaint=complaint)


def _decisions(form: Fields) -> dict[BasedField, Decision]:
    """A choice is its kind, and for a sentence also its text. Typing alone is a choice too."""
    decisions = {}
    for name in BASED_FIELDS:
        (kind, _, sentence), typed = form.text(name).partition(":"), form.text(f"{name}.text").strip()
        if kind or typed:
            decisions[name] = Decision.checked(kind=kind or DecisionKind.TYPE, text=sentence or typed)
    return decisions


def _onward(id: str, then: str) -> Response:
    following, _, rest = then.partition(".")
    if following.removeprefix("INC-").isdigit():
        return see(f"/incidents/{following}/confirm", then=rest or ".")
    return see("/incidents/confirm" if then else f"/incidents/{id}", done="saved")
