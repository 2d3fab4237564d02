"""A refinement's progress, as one page that grows while it loads: it needs no script and no state in any server."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from incident_memory.errors import IncidentMemoryError, InvalidInputError
from incident_memory.model.postmortem import Draft
from incident_memory.serving.context import Memory, Who
from incident_memory.web.forms import Posted
from incident_memory.web.postmortems import link_to
from incident_memory.web.rendering import HEADERS, rendered

router = APIRouter()
log = logging.getLogger(__name__)
_GAP = "<!-- progress -->"
_HEARTBEAT_SECONDS = 10
"""Proxies close a connection that stays silent."""

Event = dict[str, object]


@router.post("/incidents/{id}/postmortem/refine")
def refine_draft(request: Request, id: str, memory: Memory, who: Who, form: Posted) -> Response:
    incident, audience = memory.incidents.get(id), form.text("audience") or "internal"
    if why_not := memory.postmortems.why_no_model():
        raise InvalidInputError(why_not)
    refine = partial(memory.postmortems.draft, incident.id, refine=True, audience=audience, actor=who.name)
    opening, _, ending = rendered(request, "refining", incident=incident, audience=audience).partition(_GAP)

    def growing() -> Iterator[str]:
        yield opening
        for event in _events(refine):
            yield rendered(request, "parts/progress", **event) if event else "\n"
        yield ending

    return StreamingResponse(growing(), media_type="text/html", headers=HEADERS | {"X-Accel-Buffering": "no"})


def _events(refine: Callable[..., Draft]) -> Iterator[Event | None]:
    """The work has a thread of its own, so that its draft is stored even if the reader leaves."""
    events: SimpleQueue[Event] = SimpleQueue()
    Thread(target=_work, args=(refine, events), name="refinement").start()
    while True:
        try:
            event = events.get(timeout=_HEARTBEAT_SECONDS)
        except Empty:
            yield None
            continue
        yield event
        if "stage" not in event:
            return


def _work(refine: Callable[..., Draft], events: SimpleQueue[Event]) -> None:
    def progress(stage: str, done: int, total: int | None) -> None:
        if not done or (total or 0) > 1:
            events.put({"stage": stage, "finished": done, "total": total or 0})

    try:
        events.put({"link": link_to(refine(progress=progress), "refined")})
    except IncidentMemoryError as error:
        events.put({"failure": str(error)})
    except Exception:
        log.exception("a refinement failed")
        events.put({"failure": "the refinement failed, and the server's log says why"})
