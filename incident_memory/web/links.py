"""A search as an address that can be shared. Addresses end up in proxies' logs, so ours hold only an id."""

import zlib
from base64 import urlsafe_b64decode
from dataclasses import dataclass, replace
from typing import Self

from incident_memory.errors import InvalidInputError, StoreError
from incident_memory.memory import IncidentMemory
from incident_memory.model.search import MAX_QUERY, SavedSearch
from incident_memory.model.secrets import mask_secrets
from incident_memory.web.forms import Fields, as_typed
from incident_memory.web.rendering import address


@dataclass(frozen=True)
class Search:
    text: str = ""
    service: str = ""
    severity: str = ""
    incident: str = ""
    """The one being worked on. It is no precedent of itself, and outcomes are recorded on it."""
    id: str = ""
    """Set once it is saved."""

    @classmethod
    def of(cls, fields: Fields) -> Self:
        """Secrets are masked here, before they can reach a page, a mark or a new incident."""
        text = _unpacked(fields["z"]) if "z" in fields else fields.text("q")
        context = {name: value.strip() for name, value in fields.only("service", "severity", "incident").items()}
        return cls(mask_secrets(text)[0] if len(text) <= MAX_QUERY else text, **context)

    @classmethod
    def at_address(cls, memory: IncidentMemory, asked: Fields) -> Self:
        if "s" not in asked:
            return cls.of(asked).saved(memory)
        linked = memory.searches.saved(asked["s"])._asdict()
        return replace(cls.of(Fields({**asked, **linked, "q": linked["text"]})), id=asked["s"])

    def saved(self, memory: IncidentMemory) -> Self:
        """Without an id if it is no query, or the store cannot be written just now: it is answered all the same."""
        try:
            return replace(self, id=memory.searches.save(SavedSearch(self.text, self.service, self.severity)))
        except (InvalidInputError, StoreError):
            return replace(self, id="")

    def link(self, fragment: str = "", **more: object) -> str | None:
        return address("/", fragment, s=self.id, **more, incident=self.incident) if self.id else None


def _unpacked(packed: str) -> str:
    """The links of release 0.1.0 held a long text compressed."""
    unpacking = zlib.decompressobj()
    try:
        text = unpacking.decompress(urlsafe_b64decode(packed + "=="), 4 * MAX_QUERY + 1).decode()
    except (ValueError, zlib.error):
        text = ""
    if not (text and unpacking.eof):
        raise InvalidInputError("this search's link is incomplete; ask for it again, or paste the alert")
    return as_typed(text)
