"""Answers a Slack slash command within Slack's deadline, or promises the answer and posts it when it is ready."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from incident_memory.connectors import slack
from incident_memory.connectors.slack import Message
from incident_memory.errors import IncidentMemoryError, ServiceError
from incident_memory.model.base import utc_now
from incident_memory.model.imports import digest_of
from incident_memory.model.runbook import OutcomeRequest
from incident_memory.model.search import Query
from incident_memory.review.answer import ask
from incident_memory.runbooks.outcomes import record_outcome
from incident_memory.runbooks.records import get_runbook
from incident_memory.search.engine import Engine
from incident_memory.settings import Settings
from incident_memory.sources.webhooks.slash import OutcomeWords, SlashCommand
from incident_memory.store.database import Database
from incident_memory.triage.messages import answer_message, plain_message

DEADLINE_SECONDS = 2.0
"""Of the three that Slack allows; the rest is for the network."""
log = logging.getLogger(__name__)
_THREADS = ThreadPoolExecutor(16, thread_name_prefix="slash-command")


@dataclass(frozen=True)
class Slash:
    database: Database
    engine: Engine
    settings: Settings

    def reply(self, command: SlashCommand, *, signed: bool) -> Message:
        """Only a signed command's `response_url` is followed; anyone could name any address in another."""
        work = _THREADS.submit(self._answered, command)
        try:
            return work.result(DEADLINE_SECONDS if signed and command.response_url else None)
        except TimeoutError:
            work.add_done_callback(_posting_to(command.response_url or ""))
            return _private(plain_message("Working on it; the answer follows."))

    def _answered(self, command: SlashCommand) -> Message:
        """Slack shows the user only the body of a 200, so a mistake is a message too."""
        name = command.name
        try:
            if command.asks_for_help:
                usage = f"`{name} outcome RUNBOOK INCIDENT worked|partial|failed [note]` records how a runbook did."
                return _private(plain_message(f"`{name} ALERT TEXT` asks whether we have seen this.\n{usage}"))
            if words := command.outcome:
                return plain_message(self._recorded(command, words)) | {"response_type": "in_channel"}
            return _private(answer_message(ask(self.database, self.engine, Query.checked(text=command.text))))
        except IncidentMemoryError as error:
            return _private(plain_message(f"That did not work: {error}"))

    def _recorded(self, command: SlashCommand, words: OutcomeWords) -> str:
        key = command.trigger and f"slack:{digest_of(command.trigger + command.text)}"
        request = OutcomeRequest.checked(
            incident_id=words.incident,
            outcome=words.result,
            note=words.note,
            actor=command.user,
            idempotency_key=key or None,
        )
        with self.database.write() as session:
            runbook = get_runbook(session, words.runbook)
            outcome = record_outcome(session, runbook.id, request, now=utc_now(), ledger_key=self.settings.ledger_key)
        rating = f"Rating {outcome.previous_rating:.0f} → {outcome.new_rating:.0f}."
        return (
            f"Outcome {outcome.id}: {runbook.id} {runbook.title} on {outcome.incident_id}: {outcome.outcome}. {rating}"
        )


def _private(message: Message) -> Message:
    return message | {"response_type": "ephemeral"}


def _posting_to(url: str) -> Callable[[Future[Message]], None]:
    def post(work: Future[Message]) -> None:
        try:
            slack.post(url, work.result())
        except ServiceError as error:
            log.warning("The late answer to a slash command was not delivered: %s", error)

    return post
