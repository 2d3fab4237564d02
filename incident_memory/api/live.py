"""Routes of the live incident."""

from fastapi import APIRouter

from incident_memory.api import steps

router = APIRouter()
router.include_router(steps.router)
