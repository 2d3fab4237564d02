"""Masks or removes the text of entries, and records that in their chain, so that it still verifies.

An entry's hash covers only a digest of its text. A `redacted` entry gives the new digests of the entries that it
changed, and no earlier hash moves. Entries of release 0.1.0 hash the text itself, so their chain is linked anew.
"""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select, update

from incident_memory.errors import InvalidInputError
from incident_memory.ledger.chains import (
    LedgerWriter,
    entries_of,
    find_entries,
    may_append,
    new_entry,
    require_key,
    save_chain,
)
from incident_memory.ledger.hashing import Key, canonical, entry_digest, hashed, head_seal, text_digest
from incident_memory.ledger.links import first_break, redacted_digests
from incident_memory.model.base import storable
from incident_memory.model.imports import digest_of
from incident_memory.model.ledger import Break, Chain, Entry, EntryKind, Fault, Redactions
from incident_memory.model.masking import masked
from incident_memory.store.tables.ledger import LedgerEntryRow
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow

DELETION, SCRUB = "its incident was deleted", "secrets were masked"
"""Why a chain was redacted, as its entry says it."""


@dataclass(frozen=True)
class Redactor:
    ledger: LedgerWriter
    why: str
    rewrite: Callable[[Entry], Entry]
    """Gives back the very same entry if it has nothing to change."""
    seed: str = field(default_factory=lambda: secrets.token_hex(16))
    """The new salts follow from it."""

    def store(self, session: Session, chains: Iterable[Chain], *, dry_run: bool = False) -> Redactions:
        """A broken chain is evidence, and is left as it is."""
        entries, rechained, left = 0, [], []
        for chain in chains:
            if not (changed := self.changes(chain)):
                continue
            if broken := obstacle(chain, self.ledger.key) or _missing_key(session, chain, self.ledger.key):
                left.append(broken)
                continue
            redacted = self.applied(chain, changed)
            entries += len(changed)
            rechained += [chain.incident_id] if redacted.entries[-1].is_rechaining else []
            if not dry_run:
                require_key(session, chain.key_id, self.ledger.key)
                save_chain(session, redacted)
                follow_redactions(session, redacted.entries)
        return Redactions(entries=entries, rechained=rechained, left=left)

    def changes(self, chain: Chain) -> dict[int, Entry]:
        return {entry.position: new for entry in chain.entries if (new := self.rewrite(entry)) is not entry}

    def applied(self, chain: Chain, changed: dict[int, Entry]) -> Chain:
        """For a chain that verifies."""
        key, name = self.ledger.key, chain.chain
        salted = {position: self._salted(name, entry) for position, entry in changed.items()}
        entries = [salted.get(entry.position, entry) for entry in chain.entries]
        if rechained := any(entry_digest(name, entry, key) != entry.digest for entry in salted.values()):
            entries = self._relinked(name, entries)
        texts = {str(position): text_digest(entry) for position, entry in salted.items()}
        details = {"why": self.why, "texts": texts, "rechained": rechained}
        place = {"position": len(entries) + 1, "previous": entries[-1].digest}
        last = new_entry(self.ledger, EntryKind.REDACTED, details).model_copy(update=place)
        last = hashed(name, self._salted(name, last), key)
        moved = {"entries": [*entries, last], "length": last.position, "digest": last.digest, "key_id": last.key_id}
        chain = chain.model_copy(update=moved)
        return chain.model_copy(update={"seal": head_seal(chain, key)})

    def _salted(self, chain: str, entry: Entry) -> Entry:
        """Without the old salt, the old digest confirms no guess at the old text."""
        salt = digest_of(f"{self.seed} {chain} {entry.position}")
        return entry.model_copy(update={"salt": salt})

    def _relinked(self, chain: str, entries: list[Entry]) -> list[Entry]:
        """An entry that was written without the key stays so: only `ledger seal` vouches for it."""
        linked: list[Entry] = []
        for entry in entries:
            previous = {"previous": linked[-1].digest if linked else chain}
            salted = entry if entry.salt else self._salted(chain, entry)
            linked.append(hashed(chain, salted.model_copy(update=previous), self.ledger.key))
        return linked


def with_secrets_masked(entry: Entry) -> Entry:
    if details := entry.details:
        payload = entry.payload if (clean := masked(details)) is details else canonical(clean)
    else:  # A damaged payload is still text.
        payload = masked(entry.payload)
    changes = {"payload": payload, "actor": masked(entry.actor)}
    return entry if changes == {name: getattr(entry, name) for name in changes} else entry.model_copy(update=changes)


def without_text(entry: Entry) -> Entry:
    details = entry.details
    blanks: dict[str, Any] = {
        name: {} if isinstance(details[name], dict) else None for name in entry.text_names if details.get(name)
    }
    return entry.model_copy(update={"payload": canonical(details | blanks)}) if blanks else entry


def masked_for_transfer(chain: Chain, ledger: LedgerWriter, seed: str | None = None) -> Chain:
    """For an export or an import. A broken chain is masked and stays broken. With a `seed`, always the same bytes."""
    redactor = Redactor(ledger, SCRUB, with_secrets_masked)
    if not (changed := redactor.changes(chain)):
        return chain
    if not (broken := obstacle(chain, ledger.key)):
        if seed:
            at = datetime.fromisoformat(chain.entries[-1].at)
            redactor = replace(redactor, ledger=replace(ledger, now=at), seed=seed)
        return redactor.applied(chain, changed)
    if broken.fault is Fault.OTHER_KEY:
        raise InvalidInputError(
            f"the ledger of {chain.incident_id} holds a secret, and masking that needs the ledger's key; "
            "set INCIDENT_MEMORY_LEDGER_KEY to it, and run this again"
        )
    return chain.model_copy(update={"entries": [changed.get(entry.position, entry) for entry in chain.entries]})


def follow_redactions(session: Session, entries: list[Entry]) -> None:
    """Outcomes and retractions take the text that their redacted entries have now."""
    positions = redacted_digests(entries)
    for entry in entries:
        if entry.position not in positions:
            continue
        same = col(OutcomeRow.uid) == entry.subject
        if entry.kind == EntryKind.OUTCOME:
            session.exec(update(OutcomeRow).where(same).values(note=_text(entry, "note")))
        elif entry.kind == EntryKind.RETRACTION:
            its = col(RetractionRow.outcome_id).in_(select(OutcomeRow.id).where(same))
            session.exec(update(RetractionRow).where(its).values(reason=_text(entry, "reason")))


def keep_redacted(session: Session, outcome_ids: Iterable[int]) -> None:
    """After an import, which may have brought back the text of these outcomes from an older export."""
    uids = select(OutcomeRow.uid).where(col(OutcomeRow.id).in_(list(outcome_ids)))
    chains = select(LedgerEntryRow.chain).where(col(LedgerEntryRow.subject).in_(uids))
    redacted = (col(LedgerEntryRow.chain).in_(chains), col(LedgerEntryRow.kind) == EntryKind.REDACTED)
    for chain in {chain for chain, _ in find_entries(session, *redacted)}:
        follow_redactions(session, entries_of(session, chain))


def _text(entry: Entry, name: str) -> str | None:
    text = entry.details.get(name)
    return storable(text) if isinstance(text, str) else None


def obstacle(chain: Chain, key: Key) -> Break | None:
    broken = first_break(chain, key)
    return broken if broken and broken.fault is not Fault.UNKEYED else None


def _missing_key(session: Session, chain: Chain, key: Key) -> Break | None:
    if may_append(session, chain.key_id, key):
        return None
    message = "it can only be changed under the ledger's key; set INCIDENT_MEMORY_LEDGER_KEY to it"
    return Break(incident_id=chain.incident_id, position=None, fault=Fault.OTHER_KEY, message=message)
