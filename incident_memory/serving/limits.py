"""Quick refusals for what is too large, too deep or too much at once."""

import re
from collections import Counter
from itertools import accumulate

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from incident_memory.errors import IncidentMemoryError, InvalidInputError, TooLargeError
from incident_memory.serving.policy import SIGNED_BY_SENDER
from incident_memory.serving.refusal import refusal, status_of

MEGABYTE = 2**20
MAX_BODY = 10 * MEGABYTE
MAX_UPLOAD = 100 * MEGABYTE
MAX_DEPTH = 64
_UPLOAD = r"POST (/api/v1)?/imports?"
_AT_ONCE = (
    (re.compile(_UPLOAD), "imports", 2),
    (re.compile(r"POST .*/(postmortem|refine|triage)"), "drafts and triages", 12),
    (re.compile(r"GET (/api/v1)?/review"), "reviews", 8),
    (re.compile(r".*", re.S), "requests", 512),
)
_ALL_BUT_BRACKETS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]+', re.S)


class Limits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._running: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, asked = Request(scope, receive), f"{scope['method']} {scope['path']}"
        kind, most = next((kind, most) for pattern, kind, most in _AT_ONCE if pattern.fullmatch(asked))
        if self._running[kind] >= most:
            # Alertmanager drops a delivery that is answered 429, and retries one that is answered 503.
            status = 503 if SIGNED_BY_SENDER.fullmatch(scope["path"]) else 429
            return await refusal(request, status, f"{most} {kind} are running; try again shortly")(scope, receive, send)
        self._running[kind] += 1
        try:
            await self._pass_on(request, MAX_UPLOAD if re.fullmatch(_UPLOAD, asked) else MAX_BODY, send)
        finally:
            self._running[kind] -= 1
        return None

    async def _pass_on(self, request: Request, most_bytes: int, send: Send) -> None:
        try:
            unread = [await _checked_body(request, most_bytes)]
        except ClientDisconnect:
            return None
        except IncidentMemoryError as error:
            return await refusal(request, status_of(error), str(error))(request.scope, request.receive, send)

        async def receive() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

        return await self._app(request.scope, receive, send)


async def _checked_body(request: Request, most_bytes: int) -> bytes:
    too_large = TooLargeError(f"the body is larger than {most_bytes // MEGABYTE} MB")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
    if most_bytes == MAX_BODY and body[:1000].lstrip().startswith((b"{", b"[")) and _is_too_deep(body):
        raise InvalidInputError(f"the body is nested more than {MAX_DEPTH} levels deep")
    return bytes(body)


def _is_too_deep(body: bytearray) -> bool:
    if body.count(b"[") + body.count(b"{") <= MAX_DEPTH:
        return False
    steps = (1 if bracket in b"[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub(b"", body))
    return any(depth > MAX_DEPTH for depth in accumulate(steps))
