"""The review as Markdown, in which users' text stays text."""

import re
from collections.abc import Sequence

from incident_memory.model.review import Section

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$]")


def markdown_of(sections: Sequence[Section]) -> str:
    return "\n\n".join(block for section in sections for block in _blocks(section)) + "\n"


def _blocks(section: Section) -> list[str]:
    rows = [[_text(cell) for cell in row] for row in section.rows]
    if section.columns and rows:
        body = [f"| {' | '.join(row)} |" for row in (section.columns, ["---"] * len(section.columns), *rows)]
    else:
        body = [f"- **{name}:** {text}" for name, text in rows]
    heading = f"{'#' * section.level} {_text(section.title)}"
    return [heading, *map(_text, section.lines), *(["\n".join(body)] if body else [])]


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
