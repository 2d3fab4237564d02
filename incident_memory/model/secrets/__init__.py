"""Finds keys, tokens and passwords in text that is about to be stored or sent.

A secret shows by its format (`formats`), by the name it is given (`names`, `forms`), or by its place in a command, an
address or a table (`places`). `values` tells it from the names, references and prose that stand in the same spots.

Callers collapse masked text to one line and mask it again, which must find nothing new. So a pattern treats all white
space alike, and a line break may only ever make it mask more.
"""

from incident_memory.model.secrets import formats, forms, places
from incident_memory.model.secrets.values import MASK, Span

__all__ = ["MASK", "mask_secrets", "secrets_masked"]

_MOST_PASSES = 4


def mask_secrets(text: str) -> tuple[str, int]:
    """The text with each secret replaced by `[secret]`, and how many there were. Masking again finds none."""
    text, secrets = secrets_masked(text)
    return text, len(secrets)


def secrets_masked(text: str) -> tuple[str, list[str]]:
    secrets: list[str] = []
    # Masking one secret can bring another within a pattern's reach.
    for _ in range(_MOST_PASSES):
        spans = _find(text)
        if not spans:
            break
        secrets += [text[start:end] for start, end in spans]
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        text = MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return text, secrets


def _find(text: str) -> list[Span]:
    # Positions must agree in both texts, and this is the one letter whose lower case is longer.
    folded = text.replace("İ", "i").lower()
    spans: list[Span] = []
    for start, end in sorted([*formats.find(text), *forms.find(text, folded), *places.find(text, folded)]):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
