"""One page of a long list, and the way to the others."""

from collections.abc import Mapping
from dataclasses import dataclass

from incident_memory.web.rendering import address

PAGE_SIZE = 50


@dataclass(frozen=True)
class Paging:
    path: str
    filters: Mapping[str, str]
    number: int
    total: int

    @property
    def last(self) -> int:
        return max(-(-self.total // PAGE_SIZE), 1)

    @property
    def shown(self) -> slice:
        start = (min(self.number, self.last) - 1) * PAGE_SIZE
        return slice(start, min(start + PAGE_SIZE, self.total))

    def link(self, number: int) -> str:
        return address(self.path, **self.filters, page=number if number > 1 else None)
