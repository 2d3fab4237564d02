"""What a conversion gives, and the pieces that several of them write."""

from collections.abc import Sequence
from typing import NamedTuple

PICTURES = "its pictures were not read"
COMMENTS = "the comments in its margin were not read"


class Converted(NamedTuple):
    text: str
    front: dict[str, str] = {}
    """What the format keeps apart from the text, such as the title."""
    unread: Sequence[str] = ()
    """What was left out, in words for the import's report."""


def mention(name: str) -> str:
    """A word joiner keeps the name in one piece."""
    return "@" + "\u2060".join(name.lstrip("@").split())


def fenced(code: str) -> str:
    return "\n````\n" + code.strip("\n") + "\n````\n"


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    lines = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows if row]
    if not lines:
        return ""
    width = max(map(len, lines))
    lines.insert(1, ["---"] * width)
    return "\n" + "".join(f"| {' | '.join(cells + [''] * (width - len(cells)))} |\n" for cells in lines)
