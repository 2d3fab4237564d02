"""Tokens and browser sign-ins. Only hashes are kept, so a copy of the store lets nobody in."""

from datetime import datetime

from sqlmodel import Field, SQLModel


class TokenRow(SQLModel, table=True):
    __tablename__ = "token"

    digest: str = Field(primary_key=True)
    name: str
    role: str
    is_agent: bool
    created_at: datetime
    revoked_at: datetime | None


class SignInRow(SQLModel, table=True):
    __tablename__ = "sign_in"

    digest: str = Field(primary_key=True)
    token_digest: str = Field(foreign_key="token.digest")
    expires_at: datetime
