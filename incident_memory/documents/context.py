"""What a reader is told besides its file, and how it turns a wall-clock time into a moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from incident_memory.documents.zones import SHARED_NAMES, zone_named
from incident_memory.model.imports import ImportOptions, SectionRole

ORDER_FLAGS = "say which with --day-first or --month-first"


@dataclass(frozen=True)
class Context:
    options: ImportOptions = field(default_factory=ImportOptions)
    section_names: Mapping[SectionRole, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def home(self) -> ZoneInfo | None:
        return ZoneInfo(self.options.timezone) if self.options.timezone else None

    def moment(self, wall: datetime, zone: str | None, assumptions: set[str]) -> datetime:
        """In its own zone, else the user's, else UTC. What had to be assumed is added to `assumptions`."""
        if zone and (named := zone_named(zone, self.home, wall)):
            if zone in SHARED_NAMES and named is not self.home:
                assumptions.add(f"{zone} was taken as {SHARED_NAMES[zone]}; --timezone names another")
            return wall.replace(tzinfo=named)
        advice = "" if self.home else "; --timezone names another"
        assumptions.add(f"times without a zone were taken as {self.home or 'UTC'}{advice}")
        return wall.replace(tzinfo=self.home or UTC)
