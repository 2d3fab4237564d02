"""Searches kept under an id that says nothing about them, for links."""

import hashlib
import secrets
from datetime import datetime

from sqlmodel import Session, col, delete, select

from incident_memory.errors import NotFoundError
from incident_memory.model.masking import masked
from incident_memory.model.search import LINK_LASTS, SavedSearch
from incident_memory.store.tables.search import SavedSearchRow


def save_search(session: Session, search: SavedSearch, *, now: datetime) -> str:
    """The same search keeps its id, and its lifetime starts anew."""
    search = SavedSearch(*masked(list(search)))
    session.exec(delete(SavedSearchRow).where(col(SavedSearchRow.expires_at) <= now))
    digest = hashlib.sha256("\0".join(search).encode()).hexdigest()
    row = session.exec(select(SavedSearchRow).where(SavedSearchRow.digest == digest)).first()
    row = row or SavedSearchRow(id=secrets.token_urlsafe(16), digest=digest, **search._asdict())
    row.expires_at = now + LINK_LASTS
    session.add(row)
    return row.id


def saved_search(session: Session, search_id: str, *, now: datetime) -> SavedSearch:
    row = session.get(SavedSearchRow, search_id)
    if not row or row.expires_at <= now:
        raise NotFoundError(
            f"this search's link is incomplete, or was last made over {LINK_LASTS.days} days ago; paste the alert again"
        )
    return SavedSearch(row.text, row.service, row.severity)
