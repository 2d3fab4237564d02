"""The style sheets, the script and the icon. An address names its content, so browsers may keep it for ever."""

from functools import cache
from hashlib import blake2b
from pathlib import Path

from fastapi import APIRouter, Response

from incident_memory.errors import NotFoundError

router = APIRouter()
_FOLDER = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _contents():
        raise NotFoundError("there is no such file")
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
    return Response(_contents()[name], media_type=_TYPES[Path(name).suffix], headers=headers)


@cache
def asset_url(name: str) -> str:
    return f"/static/{name}?v={blake2b(_contents()[name], digest_size=5).hexdigest()}"


@cache
def _contents() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in _FOLDER.iterdir() if file.suffix in _TYPES}
