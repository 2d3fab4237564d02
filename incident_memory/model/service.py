"""When two spellings name the same service."""

import re
import unicodedata
from functools import lru_cache, reduce
from itertools import accumulate

_WORD = re.compile(r"[^\W_]+[+#]*")
_MOST_WORDS = 6


@lru_cache(1 << 12)
def service_key(name: str | None) -> str:
    """Equal for `Payments_API`, `payments-api` and `PaymentsAPI`, and empty for no service.

    Every filter and comparison goes by it. It is stored with each incident, so changing it takes a migration.
    """
    folded = _folded(name or "")
    return _joined(_WORD.findall(folded)) or folded.strip()


def service_keys_in(text: str) -> set[str]:
    """The key of every service that the text could be naming."""
    words = _WORD.findall(_folded(text))
    return {key for start in range(len(words)) for key in accumulate(words[start : start + _MOST_WORDS], _appended)}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _joined(words: list[str]) -> str:
    return reduce(_appended, words, "")


def _appended(key: str, word: str) -> str:
    """`shard-1-1` is not `shard-11`."""
    return f"{key}-{word}" if key[-1:].isdigit() and word[0].isdigit() else key + word
