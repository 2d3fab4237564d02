"""Removes what differs between two occurrences of one failure: ids, addresses and times."""

import hashlib
import re

URL = re.compile(r"\bhttps?://[^\s)\]>|\"']+")
_PARTICULARS = re.compile(
    r"""\b(?:
        \d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?Z?)?  # dates
      | \d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?                         # times
      | \d{1,3}(?:\.\d{1,3}){3}(?::\d+)?                           # addresses
      | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b              # UUIDs
      | 0x[0-9a-f]+\b
      | (?=[a-f]*\d)[0-9a-f]{7,}\b(?:-[b-df-hj-np-tv-z0-9]{5}\b)?  # hashes and long numbers; a pod's suffix
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_MARKUP = re.compile(r"\{(?:code|noformat|quote|panel|color|html)[^}\n]{0,80}\}|^h[1-6]\.|</?[a-z]{1,10} ?/?>", re.M)
_READING = re.compile(
    r"(?<![\w.])\d+(?:[.,]\d+)?\s?(?:%|(?:[mµun]?s|m|h|d|min|[kmgt]i?b?)\b)"  # 7.3%, 250 ms
    r"|(?<=[=:])\s?\d+(?:\.\d+)?(?![\w.])(?<![ =:][1-5]\d\d)"  # value=42, FIRING:3; but not status=502
    r"|(?<=[a-z]-)\d+\b"  # a numbered host: web-12
)
_WORD = re.compile(r"\w+")


def without_particulars(text: str) -> str:
    return _PARTICULARS.sub(" ", _MARKUP.sub(" ", text))


def wording(text: str) -> str:
    """The bare words, equal for two pages that differ only in ids, times and readings."""
    return " ".join(_WORD.findall(_READING.sub(" ", without_particulars(text).casefold())))


def key_of(text: str) -> int:
    """A 64-bit hash that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
