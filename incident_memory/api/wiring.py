"""What every route shares: the memory, and how a refusal is documented."""

from typing import Any

from pydantic import BaseModel

from incident_memory.serving.context import Memory, Who

__all__ = ["Memory", "Who", "refusals"]


class Refusal(BaseModel):
    detail: str


_MEANINGS = {
    401: "The token or signature is missing or wrong.",
    403: "The caller may not do this.",
    404: "No record has that id.",
    409: "It contradicts what is stored.",
    413: "The body is too large.",
    429: "Too many such requests are running.",
    422: "A field is wrong; `detail` names it.",
    502: "An outside service failed.",
    503: "The store cannot be used just now.",
}


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}
