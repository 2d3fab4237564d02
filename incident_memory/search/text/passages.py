"""Cuts a record into the texts that the embedding model reads. The model's time is the cost of an import."""

import re

from incident_memory.search.text.document import Document
from incident_memory.search.text.logs import is_frame
from incident_memory.search.text.terms import STOP_WORDS
from incident_memory.search.text.wording import URL, without_particulars

OPENING_WORDS = 70
PASSAGE_WORDS = 80
MAX_PASSAGES = 12
MOST_OUTPUT = 1_000
"""Characters."""
_SHORTEST_TAIL = 40
_READ = 20_000
_NO_WORD = re.compile(r"\d|\w[./_=:$<>(]+\w|[a-z][A-Z]")
_DIGITS = re.compile(r"\d+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_PUNCTUATION = re.compile(r"[^\w\s.,:?'%-]+|_|(?<=[^\W\d])[.:](?=\w)|[.,:-]{2,}|(?<!\S)[.,:'-](?!\S)")


def passages(title: str, body: str) -> list[str]:
    """The opening, then further passages, each of which starts with the title's first words."""
    head = _prose(title)[:30]
    words = head + _prose(_without_noise(body))
    starts = range(OPENING_WORDS, len(words) - _SHORTEST_TAIL, PASSAGE_WORDS)[:MAX_PASSAGES]
    further = (head[:10] + words[start : start + PASSAGE_WORDS] for start in starts)
    return [" ".join(passage) for passage in (words[:OPENING_WORDS], *further)]


def texts_to_embed(document: Document) -> list[str]:
    """One for each passage. Past its opening, a bare report is much pasted output, and its distinct words will do."""
    opening, *further = passages(document.title, document.body)
    if document.is_bare_report:
        distinct = (dict.fromkeys(passage.split()) for passage in further)
        further = [" ".join(word for word in words if word.lower() not in STOP_WORDS) for words in distinct]
    return [opening, *further]


def query_passage(text: str) -> str:
    return " ".join(_prose(text)[:OPENING_WORDS])


def _without_noise(text: str) -> str:
    """No stack frames, no line that repeats one but for its numbers, and only the start of programs' output.

    They mean little to the model, and are still found by their words.
    """
    kinds: dict[str, str] = {}
    output = 0
    for line in URL.sub(" ", text[:_READ]).splitlines():
        if is_frame(line) or (kind := _DIGITS.sub("", line).strip()) in kinds:
            continue
        kinds[kind] = line
        if _is_output(line):
            kinds[kind], output = line[: max(MOST_OUTPUT - output, 0)], output + len(line)
    return "\n".join(kinds.values())


def _is_output(line: str) -> bool:
    """Whether it is mostly paths, numbers and identifiers."""
    words = line.split()
    return 2 * sum(len(word) for word in words if word.isascii() and _NO_WORD.search(word)) > sum(map(len, words))


def _prose(text: str) -> list[str]:
    """No links, ids, times or markup, and identifiers spelt out as words."""
    return _PUNCTUATION.sub(" ", _CAMEL_JOINT.sub(" ", without_particulars(URL.sub(" ", text[:_READ])))).split()
