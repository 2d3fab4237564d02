"""Every subject's routes, under one prefix."""

from fastapi import APIRouter

from incident_memory.api import imports, incidents, live, postmortems, review, runbooks, search
from incident_memory.api.wiring import refusals

router = APIRouter(prefix="/api/v1", responses=refusals(401, 403, 413, 422, 429, 503))
for subject in (search, incidents, runbooks, postmortems, imports, live, review):
    router.include_router(subject.router)
