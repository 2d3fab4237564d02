"""Merging incidents: the preview, the merge, and undoing it."""

import re

from fastapi import APIRouter, Request, Response

from incident_memory.model.access import Role
from incident_memory.serving.context import Memory, Who
from incident_memory.web.forms import CORRECTABLE, Asked, Complaint, Fields, Posted
from incident_memory.web.rendering import page, see

router = APIRouter(prefix="/incidents/{id}")


@router.get("/merge")
def preview_merge(request: Request, id: str, memory: Memory, who: Who, asked: Asked) -> Response:
    who.require(Role.ADMIN)
    incident, typed = memory.incidents.get_unmerged(id), asked.only("into", "also")
    try:
        preview = memory.incidents.preview_merge(asked.text("into"), _absorbed(id, asked))
    except CORRECTABLE as error:
        return page(request, "incident_removal", incident=incident, complaint=Complaint.of(error), **typed)
    return page(request, "incident_merge", incident=incident, preview=preview, **typed)


@router.post("/merge")
def merge_incident(id: str, memory: Memory, who: Who, form: Posted) -> Response:
    merged = memory.incidents.merge(form.text("into"), _absorbed(id, form), actor=who.name)
    return see(f"/incidents/{merged.id}", done="merged")


@router.post("/unmerge")
def unmerge_incident(id: str, memory: Memory, who: Who, form: Posted) -> Response:
    restored = memory.incidents.unmerge(form.text("absorbed"), kept=id, actor=who.name)
    return see(f"/incidents/{restored.id}", done="unmerged")


def _absorbed(id: str, fields: Fields) -> list[str]:
    return [id, *re.findall(r"[^\s,;]+", fields.text("also"))]
