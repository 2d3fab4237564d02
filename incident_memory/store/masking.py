"""Masks rows as they are read, for as long as a store may hold secrets that an earlier release let in.

Masking here, before anything is cut, quoted or compared, makes every reader and writer see the same text. Mapped rows
are masked as they load; a reader of plain rows calls `as_read`. Once `scrub` has run, neither costs anything.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from sqlalchemy import JSON, Table, event
from sqlalchemy.orm.attributes import set_committed_value
from sqlmodel import AutoString, Session

from incident_memory.model.base import MAX_LINE
from incident_memory.model.masking import masked, masked_uncounted

UNSCRUBBED = "unscrubbed"
"""Names the row of `state` that a migration leaves and `scrub` removes, and the same fact in a session's `info`."""
CHAINED = ("ledger_entry", "ledger_head")
"""Their text is hashed, so only the ledger may change it."""
_LINES = {"title", "service", "external_id", "error_signature", "severity_raw", "owner", "actor"}


def is_unscrubbed(session: Session) -> bool:
    return bool(session.info.get(UNSCRUBBED))


@contextmanager
def reading_raw(session: Session) -> Iterator[None]:
    before, session.info[UNSCRUBBED] = is_unscrubbed(session), False
    try:
        yield
    finally:
        session.info[UNSCRUBBED] = before


def as_read(session: Session, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Columns of a plain row, by name."""
    if not is_unscrubbed(session):
        return fields
    return {name: _fitted(name, value, masked_uncounted(value)) for name, value in fields.items()}


def masked_columns(table: Table, row: Mapping[Any, Any]) -> dict[str, Any]:
    """Those of the row's columns that masking changes, with their new values."""
    found = ((name, row[name], masked(row[name])) for name in text_columns(table))
    return {name: _fitted(name, raw, clean) for name, raw, clean in found if clean is not raw}


@cache
def text_columns(table: Table) -> tuple[str, ...]:
    """Keys are left out: they are ids and digests."""
    texts = (column for column in table.columns if isinstance(column.type, AutoString | JSON))
    return tuple(column.name for column in texts if not (column.primary_key or column.foreign_keys))


def mask_as_loaded(session: Session) -> None:
    session.info[UNSCRUBBED] = True
    event.listen(session, "loaded_as_persistent", _mask_loaded)


def _mask_loaded(session: Session, row: Any) -> None:
    # An incident is masked where it becomes a value. Its mapped row stays raw, so that saving overwrites that.
    if row.__tablename__ not in (*CHAINED, "incident"):
        for name, value in as_read(session, {name: getattr(row, name) for name in text_columns(row.__table__)}).items():
            set_committed_value(row, name, value)


def _fitted(name: str, raw: Any, clean: Any) -> Any:
    """The mask may be longer than the secret, and a line must stay within its limit."""
    return clean[:MAX_LINE] if name in _LINES and clean is not raw else clean
