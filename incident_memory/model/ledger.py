"""The hash chain of an incident, and what verifying it finds."""

import json
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from incident_memory.model.base import Items, MaybeLine, Value, storable
from incident_memory.model.clock import local_text


class EntryKind(StrEnum):
    BEGAN = "began"
    STEP = "step"
    OVERRIDE = "override"
    REFUSAL = "refusal"
    OUTCOME = "outcome"
    RETRACTION = "retraction"
    SIGNAL = "signal"
    MERGED = "merged"
    MERGED_INTO = "merged_into"
    DELETED = "deleted"
    SEALED = "sealed"


class Fault(StrEnum):
    EDITED = "edited"
    MISSING = "missing"
    REORDERED = "reordered"
    FOREIGN = "foreign"
    UNKEYED = "unkeyed"
    OTHER_KEY = "other_key"
    DISAGREES = "disagrees"


class Actor(Value):
    name: MaybeLine = None
    agent: bool = False


def _unaltered(text: str) -> str:
    if storable(text) != text:
        raise ValueError("holds a character that no ledger entry has")
    return text


_Exact = Annotated[str, AfterValidator(_unaltered)]


class Entry(Value):
    """As it is stored and exported. The fields that are hashed are text, so that no database can respell them."""

    position: int = Field(ge=1, lt=2**31)
    at: _Exact
    kind: _Exact
    actor: _Exact | None
    agent: bool
    subject: _Exact | None = Field(description="The uid of the outcome or of the other incident that it is about.")
    payload: _Exact = Field(description="A JSON object.")
    key_id: _Exact | None = Field(description="Names the HMAC key; null for plain SHA-256.")
    previous: _Exact
    digest: _Exact

    @property
    def when(self) -> str:
        """On the user's clock; as it stands where it was damaged."""
        try:
            return local_text(datetime.fromisoformat(self.at), "%Y-%m-%d %H:%M:%S")
        except (ValueError, OverflowError):
            return self.at[:40]

    @property
    def details(self) -> dict[str, Any]:
        """The payload; empty where it was damaged, which `ledger verify` reports."""
        try:
            details = json.loads(self.payload)
        except (ValueError, RecursionError):
            return {}
        return details if isinstance(details, dict) else {}


class Head(Value):
    """Where a chain ended at some moment."""

    chain: _Exact = Field(min_length=1, max_length=1000, description="The incident's uid.")
    incident_id: _Exact = Field(description="Its id when the last entry was written.")
    length: int = Field(ge=0, lt=2**31)
    digest: _Exact


class Heads(Value):
    heads: Items[Head]


class Chain(Head):
    key_id: _Exact | None
    seal: _Exact = Field(description="A digest of the head itself, so that it cannot be wound back without the key.")
    entries: Items[Entry]


class Break(Value):
    incident_id: str | None
    position: int | None = Field(description="Of the first entry that is wrong.")
    fault: Fault
    message: str


class Verification(Value):
    ok: bool
    keyed: bool = Field(description="Whether it was checked with an HMAC key.")
    chains: int
    entries: int
    problems: list[Break]


class IncidentLedger(Value):
    entries: list[Entry]
    verification: Verification
