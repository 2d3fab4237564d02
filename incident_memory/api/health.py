"""What operators and load balancers ask."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from incident_memory.api.wiring import Memory, refusals

router = APIRouter(tags=["operations"])


@router.get("/healthz", responses=refusals(503))
def health(memory: Memory) -> dict[str, str]:
    """200 once searches are ready, and for as long as the store answers."""
    memory.operations.ping()
    return {"status": "ok"}


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)
