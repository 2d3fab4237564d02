"""Lets a request in or turns it away, before any route sees it. Leaves `caller` and `unguarded` on its state."""

import re
from contextlib import suppress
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
from incident_memory.settings import Settings

COOKIE = "incident_memory_sign_in"
HOW_TO_OPEN = "Create a token with `incident-memory token create NAME`; every request then needs one"
_ANYONE = Caller(name=None, role=Role.ADMIN)
_FROM_A_PROXY = re.compile(
    r".*(forwarded|(real|client|connecting|remote|originating|proxyuser)-?(ip|addr|user)).*|via|cdn-loop|cf-ray"
    r"|(x-(original|envoy|auth-request|amzn|azure|arr|ingress|proxy)|tailscale)-.*|x-(host|scheme|varnish)",
    re.IGNORECASE,
)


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
                if self._guarded or not self._memory.operations.is_a_file:
                    await run_in_threadpool(self._admit, request)
                else:  # SQLite's readers wait for nobody, and these few rows take less time than a thread would.
                    self._admit(request)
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
            self._admit_without_token(request, is_signed_by_sender=not needed)
        elif needed:
            request.state.caller = self._identify(request)
            request.state.caller.require(needed)

    def _admit_without_token(self, request: Request, *, is_signed_by_sender: bool) -> None:
        # A page on another site can point its own name at 127.0.0.1, but it cannot hide that name.
        if not is_loopback(re.sub(r":\d+$", "", request.headers.get("host", ""))):
            raise ForbiddenError(f"this server answers only to localhost. {HOW_TO_OPEN}")
        if not (reason := _why_not_local(request, self._memory.settings)):
            request.state.caller, request.state.unguarded = _ANYONE, True
        elif not is_signed_by_sender:
            raise ForbiddenError(f"without a token only a direct local caller is served, and {reason}. {HOW_TO_OPEN}")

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


def _why_not_local(request: Request, settings: Settings) -> str | None:
    """A proxy on this machine connects from loopback too, so any sign of one counts."""
    if settings.public_url:
        return "public_url is set"
    for name in request.headers:
        if _FROM_A_PROXY.fullmatch(name) or name.lower() == settings.sso_header.lower():
            return f"this request has a proxy's {name} header"
    if request.scope["http_version"] == "1.0":  # A bare `proxy_pass` in nginx adds no header, but speaks this.
        return "this request is HTTP/1.0, as a proxy's is"
    with suppress(ValueError):
        peer = ip_address(request.client.host if request.client else "")
        if not (getattr(peer, "ipv4_mapped", None) or peer).is_loopback:
            return "this request comes from another machine"
    return None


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
