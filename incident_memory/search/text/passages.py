"""Cuts a record into the texts that the embedding model reads. The model's time is the cost of an import."""

import re

from incident_memory.search.text.wording import URL, without_particulars

OPENING_WORDS = 70
PASSAGE_WORDS = 80
MAX_PASSAGES = 12
_SHORTEST_TAIL = 40
_READ = 20_000
_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_PUNCTUATION = re.compile(r"[^\w\s.,:?'%-]+|_|(?<=[^\W\d])[.:](?=\w)|[.,:-]{2,}|(?<!\S)[.,:'-](?!\S)")


def passages(title: str, body: str) -> list[str]:
    """The opening, then further passages, each of which starts with the title's first words."""
    head = _prose(title)[:30]
    words = head + _prose(body)
    starts = range(OPENING_WORDS, len(words) - _SHORTEST_TAIL, PASSAGE_WORDS)[:MAX_PASSAGES]
    further = (head[:10] + words[start : start + PASSAGE_WORDS] for start in starts)
    return [" ".join(passage) for passage in (words[:OPENING_WORDS], *further)]


def query_passage(text: str) -> str:
    return " ".join(_prose(text)[:OPENING_WORDS])


def _prose(text: str) -> list[str]:
    """No links, ids, times or markup, and identifiers spelt out as words."""
    return _PUNCTUATION.sub(" ", _CAMEL_JOINT.sub(" ", without_particulars(URL.sub(" ", text[:_READ])))).split()
