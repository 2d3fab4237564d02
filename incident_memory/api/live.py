"""Routes of the live incident."""

from fastapi import APIRouter

from incident_memory.api import steps, triage, webhooks

router = APIRouter()
for subject in (steps, triage, webhooks):
    router.include_router(subject.router)
