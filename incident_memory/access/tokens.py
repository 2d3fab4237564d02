"""Issuing, checking and revoking tokens and sign-ins."""

import hashlib
import secrets
from datetime import datetime

from sqlmodel import Session, col, delete, select

from incident_memory.errors import ConflictError, NotFoundError
from incident_memory.model.access import SIGN_IN_LASTS, Caller, IssuedToken, NewToken, Token
from incident_memory.model.base import storable
from incident_memory.model.masking import masked
from incident_memory.settings.installation import ServingSettings
from incident_memory.store.bookkeeping import load_state, save_state
from incident_memory.store.database import has_rows
from incident_memory.store.tables.access import SignInRow, TokenRow

GUARD_STATE = "access"
_STANDING = col(TokenRow.revoked_at).is_(None)


def issue_token(session: Session, new: NewToken, *, now: datetime) -> IssuedToken:
    new = masked(new)
    if _named(session, new.name):
        raise ConflictError(f'there is already a token named "{new.name}"; revoke it first, or choose another name')
    secret = f"im_{secrets.token_urlsafe(32)}"
    session.add(TokenRow(**dict(new), digest=_digest(secret), created_at=now, revoked_at=None))
    return IssuedToken(**dict(new), created_at=now, revoked_at=None, token=secret)


def revoke_token(session: Session, name: str, *, now: datetime) -> Token:
    row = _named(session, name)
    if not row:
        raise NotFoundError(f'there is no token named "{name}"; `token list` shows the names')
    row.revoked_at = now
    return Token.model_validate(row, from_attributes=True)


def all_tokens(session: Session) -> list[Token]:
    rows = session.exec(select(TokenRow).order_by(col(TokenRow.created_at)))
    return [Token.model_validate(row, from_attributes=True) for row in rows]


def is_guarded(session: Session, settings: ServingSettings) -> bool:
    """Neither revoking the last token nor moving the store must throw the doors open."""
    return bool(settings.sso_proxies) or has_rows(session, TokenRow) or load_state(session, GUARD_STATE) is not None


def keep_guarded(session: Session) -> None:
    """For a store that takes in a guarded one's records: it lets nobody in until it has a token of its own."""
    save_state(session, GUARD_STATE, {"guarded": True})


def holder_of_token(session: Session, secret: str) -> Caller | None:
    return _caller(session.exec(select(TokenRow).where(TokenRow.digest == _digest(secret), _STANDING)).first())


def holder_of_sign_in(session: Session, secret: str, *, now: datetime) -> Caller | None:
    current = (SignInRow.digest == _digest(secret), SignInRow.expires_at > now, _STANDING)
    return _caller(session.exec(select(TokenRow).join(SignInRow).where(*current)).first())


def sign_in(session: Session, token: str, *, now: datetime) -> str:
    """A secret for the cookie, so that the token itself is not kept in the browser. It ends with the token."""
    session.exec(delete(SignInRow).where(col(SignInRow.expires_at) <= now))
    secret = secrets.token_urlsafe(32)
    session.add(SignInRow(digest=_digest(secret), token_digest=_digest(token), expires_at=now + SIGN_IN_LASTS))
    return secret


def sign_out(session: Session, secret: str) -> None:
    session.exec(delete(SignInRow).where(col(SignInRow.digest) == _digest(secret)))


def _named(session: Session, name: str) -> TokenRow | None:
    return session.exec(select(TokenRow).where(TokenRow.name == storable(name).strip(), _STANDING)).first()


def _caller(row: TokenRow | None) -> Caller | None:
    return Caller(name=row.name, role=row.role, is_agent=row.is_agent) if row else None


def _digest(secret: str) -> str:
    """Secrets are 256 random bits, so a plain hash is enough."""
    return hashlib.sha256(storable(secret).strip().encode()).hexdigest()
