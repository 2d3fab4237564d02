"""Small named documents kept in the store."""

from typing import Any

from sqlmodel import Session

from incident_memory.store.tables.bookkeeping import StateRow


def load_state(session: Session, name: str) -> dict[str, Any] | None:
    row = session.get(StateRow, name)
    return row.value if row else None


def save_state(session: Session, name: str, value: dict[str, Any]) -> None:
    session.merge(StateRow(name=name, value=value))
