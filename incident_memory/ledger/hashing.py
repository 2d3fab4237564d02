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
    fields = [chain, entry.previous, entry.at, entry.kind, entry.actor, entry.agent, entry.subject]
    facts = {name: value for name, value in entry.details.items() if name not in entry.text_names}
    # Release 0.1.0 hashed the text itself.
    content = [facts, entry.text_digest] if entry.text_digest else [entry.payload]
    return _digest(["entry", *fields, *content], key if entry.key_id else None)


def text_digest(entry: Entry) -> str:
    return _digest(["text", entry.salt, entry.payload], None)


def hashed(chain: str, entry: Entry, key: Key) -> Entry:
    """With its digests. That of its text never changes once it has one."""
    entry = entry.model_copy(update={"text_digest": entry.text_digest or text_digest(entry)})
    return entry.model_copy(update={"digest": entry_digest(chain, entry, key)})


def head_seal(head: Head, key: Key) -> str:
    return _digest(["head", head.chain, head.length, head.digest], key)


def _digest(value: object, key: Key) -> str:
    message = canonical(value).encode()
    if key:
        return hmac.digest(key.get_secret_value().encode(errors="surrogateescape"), message, "sha256").hex()
    return hashlib.sha256(message).hexdigest()
