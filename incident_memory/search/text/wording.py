"""Removes what differs between two occurrences of one failure: ids, addresses and times."""

import hashlib
import re

from incident_memory.search.text.codes import CODE, code_of

URL = re.compile(r"\bhttps?://[^\s)\]>|\"'`]+")
_PARTICULARS = re.compile(
    r"""\b(?=[\da-f])(?:
        \d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?Z?)?  # dates
      | \d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?                         # times
      | (?P<dotted>\d{1,3}(?:\.\d{1,3}){3}):\d+                     # the port of an address
      | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b              # UUIDs
      | 0x(?![8c][0-9a-f]{7}\b)[0-9a-f]+\b                           # pointers, but no Windows error code
      | (?=[a-f]*\d)[0-9a-f]{7,}\b(?:-[b-df-hj-np-tv-z0-9]{5}\b)?  # hashes and long numbers; a pod's suffix
    )""",
    re.IGNORECASE | re.VERBOSE,
)
ADDRESS = re.compile(r"\b(?:\d{1,3}(?:\.\d{1,3}){3}:\d+|(?=10\.|[\d.]{0,12}\d{3})\d{1,3}(?:\.\d{1,3}){3}\b)")
"""Four small numbers, such as 9.4.6.2, are taken for a version unless a port follows."""
_MARKUP = re.compile(r"\{(?:code|noformat|quote|panel|color|html)[^}\n]{0,80}\}|^h[1-6]\.|</?[a-z]{1,10} ?/?>", re.M)
_READING = re.compile(
    r"(?=\s?\d)(?:(?<![\w.])\d+(?:[.,]\d+)?\s?(?:%|(?:[mµun]?s|m|h|d|min|[kmgt]i?b?)\b)"  # 7.3%, 250 ms
    r"|(?<=[=:])\s?\d+(?:\.\d+)?(?![\w.])(?<![ =:][1-5]\d\d)"  # value=42, FIRING:3; but not status=502
    r"|(?<=[a-z]-)\d+\b)"  # a numbered host: web-12
)
_WORD = re.compile(r"[a-z](?:#|\+\+)(?!\w)|\w+")


def without_ids(text: str) -> str:
    """Addresses stay, since people search for them."""
    return _PARTICULARS.sub(r" \g<dotted> ", _MARKUP.sub(" ", text))


def without_particulars(text: str) -> str:
    return without_ids(ADDRESS.sub(" ", text))


def wording(text: str) -> str:
    """The bare words and codes, equal for two pages that differ only in ids, times and readings."""
    coded = CODE.sub(lambda code: " " + "_".join(_WORD.findall(code_of(code))), without_particulars(text))
    return " ".join(_WORD.findall(_READING.sub(" ", coded.casefold())))


def key_of(text: str) -> int:
    """A 64-bit hash that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
