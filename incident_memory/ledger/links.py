"""Judges one chain by itself: finds its first wrong entry and says what happened to it."""

from incident_memory.ledger.hashing import Key, entry_digest, head_seal, key_id, text_digest
from incident_memory.model.ledger import Break, Chain, Entry, EntryKind, Fault, Head

_Finding = tuple[int, Fault, str]


def first_break(chain: Chain, key: Key, kept: Head | None = None) -> Break | None:
    """`kept` is a head of this chain that was exported earlier."""
    finding = _other_key(chain, key) or _bad_link(chain, key) or _bad_end(chain, key)
    finding = finding or (_lost_since(chain, kept) if kept else None) or _unkeyed(chain, key)
    if not finding:
        return None
    position, fault, what = finding
    return Break(incident_id=chain.incident_id, position=position, fault=fault, message=f"entry {position} {what}")


def redacted_digests(entries: list[Entry]) -> dict[int, object]:
    """What the text of each redacted entry must be now, by its position."""
    redactions = (entry for entry in entries if entry.kind == EntryKind.REDACTED)
    texts = (each for entry in redactions if isinstance(each := entry.details.get("texts"), dict))
    return {int(at): digest for each in texts for at, digest in each.items() if at.isdecimal() and len(at) < 11}


def _other_key(chain: Chain, key: Key) -> _Finding | None:
    if chain.key_id in (None, key_id(key)):
        return None
    position = next((entry.position for entry in chain.entries if entry.key_id), 1)
    return position, Fault.OTHER_KEY, "cannot be checked without its key; set INCIDENT_MEMORY_LEDGER_KEY to it"


def _bad_link(chain: Chain, key: Key) -> _Finding | None:
    previous, keyed, redacted = chain.chain, False, redacted_digests(chain.entries)
    for position, entry in enumerate(chain.entries, 1):
        digest = entry_digest(chain.chain, entry, key)
        if digest != entry.digest or entry.key_id not in (None, key_id(key)):
            return _altered(chain, position, entry, digest)
        if entry.previous != previous:
            return _misplaced(chain, position, entry, previous)
        if entry.position != position:
            return position, Fault.EDITED, "was renumbered"
        if entry.text_digest and text_digest(entry) != redacted.get(position, entry.text_digest):
            return position, Fault.EDITED, f"({entry.kind}) had its text edited"
        if keyed and not entry.key_id:
            return position, Fault.FOREIGN, "was written without the key, after entries that have it"
        previous, keyed = entry.digest, bool(entry.key_id)
    return None


def _altered(chain: Chain, position: int, entry: Entry, digest: str) -> _Finding:
    if _is_linked_to(chain, entry.digest) or _is_linked_to(chain, digest):
        return position, Fault.EDITED, f"({entry.kind}) was edited"
    return position, Fault.FOREIGN, f"({entry.kind}) does not belong to this chain"


def _misplaced(chain: Chain, position: int, entry: Entry, previous: str) -> _Finding:
    if _is_linked_to(chain, previous):
        if _is_linked_to(chain, entry.digest):
            return position, Fault.REORDERED, f"({entry.kind}) is out of order"
        return position, Fault.FOREIGN, f"({entry.kind}) does not belong to this chain"
    if position > 1 and len(chain.entries) == chain.length:
        return position - 1, Fault.EDITED, "was rewritten, or entries after it were removed"
    return position, Fault.MISSING, "is missing"


def _is_linked_to(chain: Chain, digest: str) -> bool:
    return digest == chain.digest or any(entry.previous == digest for entry in chain.entries)


def _bad_end(chain: Chain, key: Key) -> _Finding | None:
    count = len(chain.entries)
    if count < chain.length:
        return count + 1, Fault.MISSING, f"is missing: the chain was cut short of its {chain.length} entries"
    if not (count and chain.length > 0):
        return count + 1, Fault.MISSING, "may be missing: the chain's head was removed"
    if count > chain.length:
        return chain.length + 1, Fault.FOREIGN, "was added past the chain's head"
    if chain.entries[-1].digest != chain.digest:
        return count, Fault.EDITED, "was rewritten"
    if chain.key_id != chain.entries[-1].key_id or chain.seal != head_seal(chain, key if chain.key_id else None):
        return count + 1, Fault.MISSING, "may be missing: the chain's head was altered"
    return None


def _lost_since(chain: Chain, kept: Head) -> _Finding | None:
    if len(chain.entries) < kept.length:
        return len(chain.entries) + 1, Fault.MISSING, f"is missing: the exported head had {kept.length} entries"
    if kept.length and chain.entries[kept.length - 1].digest != kept.digest:
        rechained = [entry.at[:10] for entry in chain.entries[kept.length :] if entry.is_rechaining]
        why = (
            f"; the chain says that it was chained anew on {rechained[-1]}, and if so, renew the heads"
            if rechained
            else ""
        )
        return kept.length, Fault.EDITED, f"or one before it was rewritten since the head was exported{why}"
    return None


def _unkeyed(chain: Chain, key: Key) -> _Finding | None:
    """Anyone can write plain SHA-256, so under a key such entries count only once its holder has sealed them."""
    sealed = any(entry.key_id and entry.kind == EntryKind.SEALED for entry in chain.entries)
    if not key or sealed or chain.entries[0].key_id:
        return None
    return 1, Fault.UNKEYED, "was written without the key; if the key is newer than it, run `ledger seal` once"
