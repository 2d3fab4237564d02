"""`memory.webhooks`: what senders push to us, and the queue of slow work behind it.

`loopback` says that only this machine can reach the server, which is when an unsigned delivery may pass.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from incident_memory.memory.subject import Subject
from incident_memory.model.base import utc_now
from incident_memory.model.webhooks import Backlog, Receipt, Sender


class Webhooks(Subject):
    def receive(self, sender: Sender, body: bytes, headers: Mapping[str, str], *, loopback: bool) -> Receipt:
        """Verify and store a delivery. Once this returns, no restart can lose it or the work that it queued."""
        from incident_memory.alerts.intake import take_in

        self._authenticate(sender, body, headers, loopback)
        return take_in(self._database, self._settings, sender, body)

    def slash_command(self, body: bytes, headers: Mapping[str, str], *, loopback: bool) -> dict[str, Any]:
        """The message that answers it."""
        from incident_memory.sources.webhooks.slash import read_command
        from incident_memory.triage.slash import Slash

        signed = self._authenticate(Sender.SLACK, body, headers, loopback)
        return Slash(self._database, self._engine, self._settings).reply(read_command(body), signed=signed)

    def working(self) -> AbstractContextManager[None]:
        """For a server: work through the queue in the background until the block ends."""
        # The first delivery must not spend its sender's deadline on imports.
        import incident_memory.alerts.intake
        import incident_memory.triage.slash  # noqa: F401
        from incident_memory.jobs.worker import working
        from incident_memory.triage.desk import Desk

        return working(self._database, Desk(self._database, self._engine, self._settings).handlers())

    def backlog(self) -> Backlog:
        from incident_memory.jobs.queue import backlog

        with self._database.read() as session:
            return backlog(session)

    def _authenticate(self, sender: Sender, body: bytes, headers: Mapping[str, str], loopback: bool) -> bool:
        from incident_memory.sources.webhooks.signatures import authenticate

        return authenticate(sender, body, headers, self._settings, loopback=loopback, now=utc_now())
