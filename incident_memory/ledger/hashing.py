"""The digests: SHA-256, or HMAC-SHA-256 under a key, of canonical JSON."""

import hashlib
import hmac
import json

from pydantic import SecretStr

from incident_memory.model.ledger import Entry, Head

Key = SecretStr | None


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def key_id(key: Key) -> str | None:
    """Tells keys apart, so that a wrong key is not taken for tampering."""
    return _digest("key id", key)[:12] if key else None


def entry_digest(chain: str, entry: Entry, key: Key) -> str:
    """The position is left out: `previous` fixes the order, and a moved entry can then be told from an edited one."""
    fields = [chain, entry.previous, entry.at, entry.kind, entry.actor, entry.agent, entry.subject, entry.payload]
    return _digest(["entry", *fields], key if entry.key_id else None)


def head_seal(head: Head, key: Key) -> str:
    return _digest(["head", head.chain, head.length, head.digest], key)


def _digest(value: object, key: Key) -> str:
    message = canonical(value).encode()
    if key:
        return hmac.digest(key.get_secret_value().encode(errors="surrogateescape"), message, "sha256").hex()
    return hashlib.sha256(message).hexdigest()
