"""A search as an address that can be shared."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from typing import Self

from incident_memory.errors import InvalidInputError
from incident_memory.model.search import MAX_QUERY
from incident_memory.model.secrets import mask_secrets
from incident_memory.web.forms import Fields, as_typed
from incident_memory.web.rendering import address

READABLE = 600
MAX_ADDRESS = 3_500
"""nginx gives all the headers of a reply 4 KB by default, and the address stands in one of them."""


@dataclass(frozen=True)
class Search:
    text: str = ""
    service: str = ""
    severity: str = ""
    incident: str = ""
    """The one being worked on. It is no precedent of itself, and outcomes are recorded on it."""

    @classmethod
    def of(cls, fields: Fields) -> Self:
        """Secrets are masked here, before they can reach an address, a mark or a new incident."""
        text = _unpacked(fields["z"]) if "z" in fields else fields.text("q")
        context = {name: value.strip() for name, value in fields.only("service", "severity", "incident").items()}
        return cls(mask_secrets(text)[0] if len(text) <= MAX_QUERY else text, **context)

    def link(self, fragment: str = "", **more: object) -> str | None:
        """None when even the compressed text is too long for one."""
        more |= {"service": self.service, "severity": self.severity, "incident": self.incident}
        if len(readable := address("/", fragment, q=self.text, **more)) <= READABLE:
            return readable
        packed = address("/", fragment, z=urlsafe_b64encode(zlib.compress(self.text.encode(), 9)).rstrip(b"="), **more)
        return packed if len(packed) <= MAX_ADDRESS else None


def _unpacked(packed: str) -> str:
    unpacking = zlib.decompressobj()
    try:
        text = unpacking.decompress(urlsafe_b64decode(packed + "=="), 4 * MAX_QUERY + 1).decode()
    except (ValueError, zlib.error):
        text = ""
    if not (text and unpacking.eof):
        raise InvalidInputError("this search's link is incomplete; ask for it again, or paste the alert")
    return as_typed(text)
