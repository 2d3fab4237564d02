"""Picks the stretch of a record to show beside a match."""

import re

from incident_memory.model.phrasing import shortened
from incident_memory.search.passages import passages
from incident_memory.search.ranked import Hit, Question
from incident_memory.search.terms import WORD, terms_of

WIDTH = 280
_READ = 20_000
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n\s*\n|\n(?=\s*[-*|#\d[])")


def snippet(title: str, body: str, hit: Hit, question: Question) -> str | None:
    """The sentences that hold most of the question. With no word in common, the passage closest in meaning."""
    sentences = [sentence for sentence in _SENTENCE_END.split(body[:_READ]) if sentence.strip()]
    if not sentences:
        return None
    weights = hit.term_weights or {term: asked.weight for term, asked in question.terms.items()}
    held = [weights.keys() & {term for word in WORD.findall(text) for term in terms_of(word)} for text in sentences]
    # A long sentence holds more by chance, and would be cut before it got there.
    worth = [
        sum(weights[term] for term in terms) * min(1, WIDTH / len(text)) ** 0.5
        for terms, text in zip(held, sentences, strict=True)
    ]
    best = max(range(len(sentences)), key=worth.__getitem__)
    if not worth[best] and hit.best_passage:
        cut = passages(title, body)
        return shortened(cut[min(hit.best_passage, len(cut) - 1)], WIDTH)
    first, *following = sentences[best : best + 2]
    shown = [first, *(each for each in following if not each.lstrip().startswith("#"))]
    return shortened(" ".join(shown).lstrip("-*#|> \n").replace("**", ""), WIDTH)
