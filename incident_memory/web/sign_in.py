"""Signing in with a token, and out again."""

import re
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from incident_memory.errors import UnauthorizedError
from incident_memory.serving.context import Memory
from incident_memory.serving.guard import COOKIE, set_sign_in_cookie
from incident_memory.web.forms import Asked, Complaint, Posted
from incident_memory.web.rendering import page, see

router = APIRouter()
_OUR_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")
"""Browsers read a backslash as a slash and drop tabs and line ends, so either could spell another site's name."""


@router.get("/sign-in")
def sign_in_form(request: Request, memory: Memory, asked: Asked) -> Response:
    back = _local(asked.text("next"))
    return page(request, "sign_in", next=back, unsent=False) if memory.access.is_guarded() else see(back)


@router.post("/sign-in")
def sign_in(request: Request, memory: Memory, form: Posted) -> Response:
    back = _local(form.text("next"))
    try:
        secret = memory.access.sign_in(form.text("token").strip())
    except UnauthorizedError:
        complaint = Complaint(401, fields={"token": "that token is unknown or revoked"})
        return page(request, "sign_in", next=back, unsent=False, complaint=complaint)
    response = see(back)
    set_sign_in_cookie(request, response, secret)
    return response


@router.post("/sign-out")
def sign_out(request: Request, memory: Memory) -> Response:
    if COOKIE in request.cookies:
        memory.access.sign_out(request.cookies[COOKIE])
    response = see("/sign-in", done="signed-out")
    response.delete_cookie(COOKIE)
    response.headers["Clear-Site-Data"] = '"cache"'
    return response


def instead_of(request: Request) -> Response:
    """The form, shown at the address that was asked for, so that a shared link survives the sign-in."""
    query = request.scope["query_string"].decode("latin-1")
    wanted = quote(request.scope["path"], errors="replace") + (f"?{query}" if query else "")
    looking = request.method == "GET"
    return page(request, "sign_in", 401, next=_local(wanted) if looking else "/", unsent=not looking)


def _local(path: str) -> str:
    return path if _OUR_OWN_PATH.fullmatch(path) else "/"
