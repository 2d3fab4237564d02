"""The zone in which a page shows and takes times: the browser's when its script has named it, else the setting's."""

from collections.abc import AsyncIterator
from zoneinfo import ZoneInfo

from fastapi import Request

from incident_memory.model.clock import in_zone

COOKIE = "incident_memory_zone"


def known_zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name[:100])
    except (LookupError, ValueError, OSError):
        return None


def zone_of(request: Request) -> ZoneInfo:
    return known_zone(request.cookies.get(COOKIE, "")) or request.app.state.memory.settings.zone


async def in_browser_zone(request: Request) -> AsyncIterator[None]:
    with in_zone(zone_of(request)):
        yield
