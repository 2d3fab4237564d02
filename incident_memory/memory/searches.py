"""`memory.searches`: asking, marking matches, and keeping the index ready."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from incident_memory.answer.unchecked import unchecked_verdicts
from incident_memory.incidents.records import get_incident
from incident_memory.jobs.worker import repeating
from incident_memory.memory.subject import Subject
from incident_memory.model.backtest import Backtest
from incident_memory.model.base import Progress, no_progress, utc_now
from incident_memory.model.search import Answer, Mark, NewMark, Query, SavedSearch
from incident_memory.search.marks import standing_marks, take_back_mark
from incident_memory.search.saved import save_search, saved_search
from incident_memory.search.upkeep import kept_ready, maintain


class Searches(Subject):
    @property
    def last_search_file(self) -> Path:
        return self._engine.last_search_file

    def ask(self, text: str, **fields: Any) -> Answer:
        return self._answers.ask(Query.checked(text=text, **fields))

    def ask_about(self, incident: str) -> Answer:
        with self._database.read() as session:
            found = get_incident(session, incident)
        return self._answers.ask_about(found)

    def save(self, search: SavedSearch) -> str:
        """Returns an id for `saved`. Raises `StoreError` after a short wait if the store is busy."""
        Query.checked(**search._asdict())
        with self._database.write_aside() as session:
            return save_search(session, search, now=utc_now())

    def saved(self, search_id: str) -> SavedSearch:
        with self._database.read() as session:
            return saved_search(session, search_id, now=utc_now())

    def mark(self, precedent_id: str, same: bool, *, actor: str | None = None, **about: Any) -> Mark:
        """Say whether a match is the same failure as the `text` that was searched for, or as `incident_id`."""
        return self._answers.mark(NewMark.checked(precedent_id=precedent_id, same=same, **about), actor)

    def marks(self, incident: str | None = None, *, limit: int = 500) -> list[Mark]:
        """The standing marks, newest first: all, or those that concern an incident."""
        with self._database.read() as session:
            return standing_marks(session, get_incident(session, incident) if incident else None, limit)

    def unmark(self, uid: str) -> Mark:
        """Take a mark back, by its uid or the first eight characters of that."""
        with self._database.write() as session:
            return take_back_mark(session, uid)

    def backtest(self, *, limit: int = 1000, tune: bool = False, progress: Progress = no_progress) -> Backtest:
        """Replay the latest `limit` incidents and marked searches. With `tune`, then try to fit the weights."""
        from incident_memory.search.evaluation import backtest, tuning

        report = backtest.backtest(self._database, self._engine, most=limit, progress=progress)
        tuned = tuning.tune(self._database, self._engine, progress) if tune else None
        unchecked = unchecked_verdicts(self._database, self._answers, limit, progress)
        return report.model_copy(update={"tuning": tuned, "unchecked": unchecked})

    def forget_tuning(self) -> None:
        from incident_memory.search.evaluation.tuning import forget_tuning

        forget_tuning(self._database)

    def prepare(self, progress: Progress = no_progress) -> list[str]:
        """Index, embed and group whatever is new, fetching the model if need be. Returns notices."""
        notices = self._engine.catch_up(progress)
        self._groups.catch_up()
        return notices

    def save_index(self) -> None:
        """If much of it had to be built, so that the next process need not do that again."""
        self._engine.save()

    @contextmanager
    def kept_ready(self) -> Iterator[None]:
        """For each process of a server: load the index, and follow the store in the background until the block ends."""
        with kept_ready(self._engine, self._settings.model_wait_seconds):
            self._answers.read_ahead()
            with repeating(self._answers.drop_outdated, self._groups.read_ahead):
                yield

    def maintained(self) -> AbstractContextManager[None]:
        """For one process of a server: embed, save the index and group in the background until the block ends."""
        return repeating(partial(maintain, self._engine), self._groups.keep_up)
