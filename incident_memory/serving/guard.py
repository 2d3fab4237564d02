"""Lets a request in or turns it away, before any route sees it. Leaves `caller` and `unguarded` on its state."""

import re
from ipaddress import ip_address

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from incident_memory.errors import ForbiddenError, IncidentMemoryError, UnauthorizedError
from incident_memory.memory import IncidentMemory
from incident_memory.model.access import SIGN_IN_LASTS, Caller, Role
from incident_memory.serving.policy import SAFE_METHODS, SIGNED_BY_SENDER, role_needed
from incident_memory.serving.refusal import refusal, status_of

COOKIE = "incident_memory_sign_in"
HOW_TO_OPEN = "Create a token with `incident-memory token create NAME`; every request then needs one"
_ANYONE = Caller(name=None, role=Role.ADMIN)


class AccessCheck:
    def __init__(self, app: ASGIApp, memory: IncidentMemory, loopback_only: bool) -> None:
        self._app = app
        self._memory = memory
        self._guarded = not loopback_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            request = Request(scope)
            try:
                await run_in_threadpool(self._admit, request)
            except IncidentMemoryError as error:
                answer = refusal(request, status_of(error), str(error))
        await answer(scope, receive, send)

    def _admit(self, request: Request) -> None:
        request.state.caller, request.state.unguarded = None, False
        path = request.scope["path"]
        if request.method not in SAFE_METHODS and _is_cross_site(request):
            raise ForbiddenError("this request was sent by another site's page")
        needed = role_needed(request.method, path)
        if not (needed or SIGNED_BY_SENDER.fullmatch(path)):
            return
        # A store never goes back to having had no token, so once it has, the question need not be asked again.
        self._guarded = self._guarded or self._memory.access.is_guarded()
        if not self._guarded:
            # A page on another site can point its own name at 127.0.0.1, but it cannot hide that name.
            if not is_loopback(re.sub(r":\d+$", "", request.headers.get("host", ""))):
                raise ForbiddenError(f"this server answers only to localhost. {HOW_TO_OPEN}")
            request.state.caller, request.state.unguarded = _ANYONE, True
        elif needed:
            request.state.caller = self._identify(request)
            request.state.caller.require(needed)

    def _identify(self, request: Request) -> Caller:
        access = self._memory.access
        named = request.headers.getlist(self._memory.settings.sso_header)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        vouched = access.by_proxy(named[0], request.client.host) if len(named) == 1 and request.client else None
        # A proxy may pass on a bearer token of its own, which is none of ours.
        if scheme.lower() == "bearer" and (token.strip().startswith("im_") or not vouched):
            return access.by_token(token)
        if caller := vouched or (COOKIE in request.cookies and access.by_sign_in(request.cookies[COOKIE])):
            return caller
        raise UnauthorizedError("send a token as `Authorization: Bearer TOKEN`, or sign in")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def set_sign_in_cookie(request: Request, response: Response, secret: str) -> None:
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    secure = secure or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, secret, max_age=int(SIGN_IN_LASTS.total_seconds()), httponly=True, secure=secure)


def _is_cross_site(request: Request) -> bool:
    """Browsers say where a request comes from, and no page can change that. Other clients say nothing."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
