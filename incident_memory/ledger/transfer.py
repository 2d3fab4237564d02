"""Takes in chains from another store, and chains that are older than the key."""

from collections.abc import Collection

from sqlmodel import Session, col, select

from incident_memory.errors import ConflictError
from incident_memory.ledger.chains import (
    SERIES,
    LedgerWriter,
    append,
    append_copy,
    entries_of,
    find_entries,
    read_chains,
    save_chain,
)
from incident_memory.ledger.events import enter_outcome, enter_retraction
from incident_memory.ledger.links import first_break, redacted_digests
from incident_memory.ledger.redaction import (
    follow_redactions,
    masked_for_transfer,
    obstacle,
    with_secrets_masked,
    without_text,
)
from incident_memory.model.ledger import Chain, Entry, EntryKind, Fault
from incident_memory.store.bookkeeping import next_number
from incident_memory.store.tables.ledger import LedgerEntryRow, LedgerHeadRow
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow

_UPKEEP = (EntryKind.REDACTED, EntryKind.SEALED)


def restore_chain(session: Session, ledger: LedgerWriter, chain: Chain) -> bool:
    """Store an exported chain, broken or not, with its secrets masked, and say whether anything was new."""
    held = entries_of(session, chain.chain)
    if any(ours.digest != theirs.digest for ours, theirs in zip(held, chain.entries, strict=False)):
        return _continue_redacted(session, ledger, held, chain)
    if len(held) >= len(chain.entries):
        return False
    added = chain.entries[len(held) :]
    if len({entry.position for entry in held + added}) < len(chain.entries):
        raise ConflictError(f"the ledger of {chain.incident_id} has two entries at one position")
    if redacted := redacted_digests(added):
        held = [
            theirs if ours.position in redacted else ours for ours, theirs in zip(held, chain.entries, strict=False)
        ]
    chain = masked_for_transfer(chain.model_copy(update={"entries": held + added}), ledger)
    if not held and session.get(LedgerHeadRow, chain.chain) is None:
        next_number(session, SERIES)
    save_chain(session, chain)
    follow_redactions(session, chain.entries)
    _seal(session, ledger, chain)
    return True


def _continue_redacted(session: Session, ledger: LedgerWriter, held: list[Entry], chain: Chain) -> bool:
    """Redacting makes the hashes of one history differ between two stores, so its events are compared instead."""
    ours, theirs = ([entry for entry in each if entry.kind not in _UPKEEP] for each in (held, chain.entries))
    is_redacted = any(entry.kind == EntryKind.REDACTED for entry in held + chain.entries)
    agree = all(_event(one) == _event(other) for one, other in zip(ours, theirs, strict=False))
    added = theirs[len(ours) :]
    # They are about to be hashed anew, which must not hide a break.
    if not (is_redacted and agree) or (added and obstacle(chain, ledger.key)):
        raise ConflictError(f"the ledger of {chain.incident_id} went on differently here; this store's was kept")
    for entry in added:
        append_copy(session, ledger, chain.chain, chain.incident_id, with_secrets_masked(entry))
    return bool(added)


def _event(entry: Entry) -> tuple[object, ...]:
    return entry.at, entry.kind, entry.agent, entry.subject, without_text(with_secrets_masked(entry)).details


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
