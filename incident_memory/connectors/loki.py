"""Reads one service's error lines from Grafana Loki."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx2

from incident_memory.errors import ServiceError
from incident_memory.model.incident import LogLine
from incident_memory.model.phrasing import shortened
from incident_memory.model.secrets import mask_secrets
from incident_memory.settings import Settings

ERROR_WORDS = "(?i)error|fatal|panic|exception|crit|fail|timeout|timed out|refused|killed"
PAGE = 1_000
MOST_LINES = 5_000
_LONGEST_LINE = 20_000
_NANO = 10**9

Entry = tuple[int, str, str]
"""Nanoseconds, the line, and its stream's labels."""


@dataclass(frozen=True)
class Logs:
    lines: list[LogLine]
    complete: bool


def error_logs(settings: Settings, service: str, start: datetime, end: datetime) -> Logs:
    """Oldest first. Loki has no cursor, so each page starts at the last one's last time, and repeats are dropped."""
    # JSON's string escapes are all valid in LogQL, so a service's name cannot end the selector.
    query = f"{{{settings.loki_label}={json.dumps(service, ensure_ascii=False)}}} |~ {json.dumps(ERROR_WORDS)}"
    entries: set[Entry] = set()
    since, until = int(start.timestamp()) * _NANO, int(end.timestamp()) * _NANO
    with _client(settings) as client:
        while True:
            page = _page(client, {"query": query, "start": since, "end": until, "limit": PAGE, "direction": "forward"})
            is_new = not entries.issuperset(page)
            entries.update(page)
            if len(page) < PAGE or not is_new or len(entries) >= MOST_LINES:
                break
            since = max(page)[0]
    lines = [LogLine(at=datetime.fromtimestamp(at // _NANO, UTC), text=text) for at, text, _ in sorted(entries)]
    return Logs(lines, complete=len(page) < PAGE)


def _client(settings: Settings) -> httpx2.Client:
    token = settings.loki_token.get_secret_value().strip() if settings.loki_token else ""
    headers = {"X-Scope-OrgID": settings.loki_tenant.encode()} if settings.loki_tenant else {}
    if token and not settings.loki_user:
        headers["Authorization"] = f"Bearer {token}".encode()
    auth = (settings.loki_user, token) if settings.loki_user else None
    return httpx2.Client(base_url=str(settings.loki_url), headers=headers, auth=auth, timeout=30)  # type: ignore[arg-type]


def _page(client: httpx2.Client, parameters: dict[str, str | int]) -> list[Entry]:
    try:
        reply = client.get("loki/api/v1/query_range", params=parameters)
    except httpx2.HTTPError as error:
        raise ServiceError(f"Loki cannot be reached ({type(error).__name__})") from None
    if reply.status_code in (401, 403):
        raise ServiceError(f"Loki answered {reply.status_code}; check loki_tenant, loki_user and loki_token")
    if not reply.is_success:
        raise ServiceError(f"Loki answered {reply.status_code}: {shortened(mask_secrets(reply.text[:2000])[0], 120)}")
    try:
        streams = reply.json()["data"]["result"]
        entries = [
            (int(value[0]), str(value[1])[:_LONGEST_LINE], json.dumps(stream["stream"], sort_keys=True))
            for stream in streams
            for value in stream["values"]
        ]
    except (ValueError, LookupError, TypeError):
        raise ServiceError("Loki's reply holds no log streams; check that loki_url is its base URL") from None
    return [entry for entry in entries if int(parameters["start"]) <= entry[0] < int(parameters["end"])]
