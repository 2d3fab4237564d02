"""Importing an uploaded file. No route reads a path on the server."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, UploadFile

from incident_memory.model.imports import ImportReport, UploadOptions
from incident_memory.serving.context import Memory, lasting_store, refusals

router = APIRouter(tags=["imports"])


@router.post("/imports", dependencies=[Depends(lasting_store)], responses=refusals(404, 409, 413, 429))
def import_file(file: UploadFile, options: Annotated[UploadOptions, Query()], memory: Memory) -> ImportReport:
    """One file or zip, as `import` takes it. What cannot be read is listed under `skipped`."""
    return memory.imports.upload(file.filename or "", file.file.read(), **options.for_import())
