"""Whether the server can answer."""

from fastapi import APIRouter

router = APIRouter(tags=["operations"])


@router.get("/healthz")
def health() -> dict[str, str]:
    """The server accepts no connection until searches are ready."""
    return {"status": "ok"}
