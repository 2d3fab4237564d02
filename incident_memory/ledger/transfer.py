"""Takes in chains from another store, and chains that are older than the key."""

from collections.abc import Collection

from sqlmodel import Session, col, select

from incident_memory.errors import ConflictError
from incident_memory.ledger.chains import SERIES, LedgerWriter, append, entries_of, find_entries, read_chains
from incident_memory.ledger.events import enter_outcome, enter_retraction
from incident_memory.ledger.links import first_break
from incident_memory.model.ledger import Chain, EntryKind, Fault
from incident_memory.store.bookkeeping import next_number
from incident_memory.store.tables.ledger import LedgerEntryRow, LedgerHeadRow
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow


def restore_chain(session: Session, ledger: LedgerWriter, chain: Chain) -> bool:
    """Store an exported chain as it is, broken or not, and say whether anything was new."""
    held = entries_of(session, chain.chain)
    if any(ours.digest != theirs.digest for ours, theirs in zip(held, chain.entries, strict=False)):
        raise ConflictError(f"the ledger of {chain.incident_id} went on differently here; this store's was kept")
    if len(held) >= len(chain.entries):
        return False
    added = chain.entries[len(held) :]
    if len({entry.position for entry in held + added}) < len(chain.entries):
        raise ConflictError(f"the ledger of {chain.incident_id} has two entries at one position")
    if not held and session.get(LedgerHeadRow, chain.chain) is None:
        next_number(session, SERIES)
    session.add_all(LedgerEntryRow(chain=chain.chain, **dict(entry)) for entry in added)
    session.merge(LedgerHeadRow(**chain.model_dump(exclude={"entries"})))
    _seal(session, ledger, chain)
    return True


def enter_unrecorded(session: Session, ledger: LedgerWriter, outcome_uids: Collection[str]) -> None:
    """Give entries to imported outcomes and retractions that came without any."""
    for uid in outcome_uids:
        outcome = session.exec(select(OutcomeRow).where(OutcomeRow.uid == uid)).one()
        entered = {entry.kind for _, entry in find_entries(session, col(LedgerEntryRow.subject) == uid)}
        if EntryKind.OUTCOME not in entered:
            enter_outcome(session, ledger, outcome)
        if EntryKind.RETRACTION not in entered and (retraction := session.get(RetractionRow, outcome.id)):
            enter_retraction(session, ledger, outcome, retraction)


def seal_chains(session: Session, ledger: LedgerWriter) -> int:
    """Vouch, under the key, for every sound chain that was begun without it. Returns how many."""
    return sum(_seal(session, ledger, chain) for chain in read_chains(session))


def _seal(session: Session, ledger: LedgerWriter, chain: Chain) -> bool:
    broken = first_break(chain, ledger.key)
    if not broken or broken.fault is not Fault.UNKEYED:
        return False
    append(session, ledger, chain.chain, chain.incident_id, EntryKind.SEALED, {})
    return True
