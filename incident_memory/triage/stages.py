"""Times each stage of a triage, and tells a face how it goes."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from incident_memory.errors import IncidentMemoryError
from incident_memory.model.triage import Stage, StageStatus, StageWatcher

log = logging.getLogger(__name__)


@dataclass
class Remark:
    text: str | None = None


@dataclass
class Stages:
    watcher: StageWatcher | None = None
    seen: dict[str, Stage] = field(default_factory=dict)

    @contextmanager
    def required(self, name: str) -> Iterator[Remark]:
        remark, started = Remark(), time.monotonic()
        self._tell(Stage(name=name, status=StageStatus.RUNNING))
        status = StageStatus.FAILED
        try:
            yield remark
            status = StageStatus.DONE
        except Exception as error:
            remark.text = str(error) if isinstance(error, IncidentMemoryError) else f"unexpected {type(error).__name__}"
            raise
        finally:
            took = round((time.monotonic() - started) * 1000)
            self._tell(Stage(name=name, status=status, milliseconds=took, detail=remark.text))

    @contextmanager
    def optional(self, name: str) -> Iterator[Remark]:
        """Its failure is reported, and the triage goes on without it."""
        try:
            with self.required(name) as remark:
                yield remark
        except IncidentMemoryError:
            pass
        except Exception:
            log.exception("The %s stage of a triage failed.", name)

    @property
    def failures(self) -> list[str]:
        failed = [stage for stage in self.seen.values() if stage.status is StageStatus.FAILED]
        return [f'The stage "{stage.name}" failed: {stage.detail}.' for stage in failed]

    def _tell(self, stage: Stage) -> None:
        self.seen[stage.name] = stage
        if self.watcher:
            self.watcher(stage)
