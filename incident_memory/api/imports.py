"""Importing an uploaded file, and merging. No route reads a path on the server."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, UploadFile

from incident_memory.model.base import Line, Value
from incident_memory.model.imports import ImportReport, UploadOptions
from incident_memory.model.incident import Incident
from incident_memory.serving.context import Memory, Who, lasting_store, refusals

router = APIRouter(tags=["imports"])


class Merge(Value):
    absorbed: Line


@router.post("/imports", dependencies=[Depends(lasting_store)], responses=refusals(404, 409, 413, 429))
def import_file(file: UploadFile, options: Annotated[UploadOptions, Query()], memory: Memory) -> ImportReport:
    """One file or zip, as `import` takes it. What cannot be read is listed under `skipped`."""
    return memory.imports.upload(file.filename or "", file.file.read(), **options.for_import())


@router.post("/incidents/{id}/merge", responses=refusals(404, 409))
def merge_incidents(id: str, merge: Merge, memory: Memory, who: Who) -> Incident:
    """Fold `absorbed` into this incident, with its timeline, outcomes and drafts. Its id leads here afterwards."""
    return memory.incidents.merge(id, merge.absorbed, actor=who.name)
