"""What the store keeps about itself."""

from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


class CounterRow(SQLModel, table=True):
    """The last number given out. Unlike a sequence it moves with the transaction, and alike in every database."""

    __tablename__ = "counter"

    name: str = Field(primary_key=True)
    value: int = Field(sa_type=BigInteger)


class RevisionRow(SQLModel, table=True):
    """One row, which every write transaction updates first."""

    __tablename__ = "revision"

    store_uid: str = Field(primary_key=True)
    number: int = Field(sa_type=BigInteger)


class WitnessRow(SQLModel, table=True):
    """A random word for each revision. A store restored from a backup reuses revision numbers, but not these."""

    __tablename__ = "witness"

    revision: int = Field(primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False})
    word: str


class TombstoneRow(SQLModel, table=True):
    """A deleted incident or runbook, so that every index learns of it and a merged id still leads somewhere."""

    __tablename__ = "tombstone"

    id: str = Field(primary_key=True)
    merged_into: str | None = None
    revision: int = Field(sa_type=BigInteger, index=True)


class StateRow(SQLModel, table=True):
    """Small named documents, such as tuned weights or how far a pull has come."""

    __tablename__ = "state"

    name: str = Field(primary_key=True)
    value: dict[str, Any] = Field(sa_type=JSON)
