"""The hash chains. They are keyed by an incident's uid and have no foreign key, because they outlive it."""

from sqlmodel import Field, SQLModel


class LedgerEntryRow(SQLModel, table=True):
    __tablename__ = "ledger_entry"

    chain: str = Field(primary_key=True)
    position: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at: str
    kind: str
    actor: str | None
    agent: bool
    subject: str | None = Field(index=True)
    payload: str
    key_id: str | None
    previous: str
    digest: str
    salt: str | None
    text_digest: str | None


class LedgerHeadRow(SQLModel, table=True):
    __tablename__ = "ledger_head"

    chain: str = Field(primary_key=True)
    incident_id: str = Field(index=True)
    length: int
    digest: str
    key_id: str | None
    seal: str
