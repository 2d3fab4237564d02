"""Importing an uploaded file. No route reads a path on the server."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, UploadFile

from incident_memory.model.imports import ImportReport, PastImport, UndoReport, UploadOptions
from incident_memory.serving.context import Memory, Who, lasting_store, refusals

router = APIRouter(tags=["imports"])


@router.post("/imports", dependencies=[Depends(lasting_store)], responses=refusals(404, 409, 413, 429))
def import_file(file: UploadFile, options: Annotated[UploadOptions, Query()], memory: Memory, who: Who) -> ImportReport:
    """One file or zip, as `import` takes it. What cannot be read is listed under `skipped`."""
    return memory.imports.upload(file.filename or "", file.file.read(), actor=who.name, **options.for_import())


@router.get("/imports")
def list_imports(memory: Memory, limit: Annotated[int, Query(ge=1, le=1_000)] = 50) -> list[PastImport]:
    """The latest first. The counts of one that is running grow."""
    return list(memory.imports.list(limit))


@router.post("/imports/{id}/undo", responses=refusals(404, 409))
def undo_import(id: str, memory: Memory) -> UndoReport:
    """Remove what it created and restore what it changed. What was worked on since is listed under `kept`."""
    return memory.imports.undo(id)
