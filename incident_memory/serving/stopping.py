"""A server that is gone within 25 seconds of being told to stop, whatever is still running."""

import logging
import os
import threading
from types import FrameType

import uvicorn

DRAIN_SECONDS = 20
"""For running requests. Background work has what is left."""
EXIT_SECONDS = 24
log = logging.getLogger(__name__)


class PunctualServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        deadline = threading.Timer(EXIT_SECONDS, _leave)
        deadline.daemon = True
        deadline.start()
        super().handle_exit(sig, frame)


def _leave() -> None:
    """A thread cannot be cancelled. Its open transaction is rolled back, and its job is taken up again later."""
    log.warning("Work was still running after %s seconds; stopping without it.", EXIT_SECONDS)
    os._exit(0)
