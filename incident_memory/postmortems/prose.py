"""Puts text from a record or a model into Markdown so that it stays text, and cannot open or hide a section."""

import re

from incident_memory.model.secrets import mask_secrets

_CODE_OR_MARKUP = re.compile(r"(`[^`\n]*`)|(?<!\\)(?:\\\\)*(<(?=[A-Za-z/!?])|(?<=!)\[)")
_OPENS_A_BLOCK = re.compile(r"#{1,6}(?:\s|$)|>|```|~~~|\[[^\]]*\]:|(?:[=*_-]\s*)+$")
_OPENS_A_LIST = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s+")


def one_line(text: str) -> str:
    line = _inert(" ".join(text.split()))
    marker = _OPENS_A_LIST.match(line)
    return f"{marker[0].rstrip()[:-1]}\\{line[len(marker[0].rstrip()) - 1 :]}" if marker else line


def paragraphs(text: str) -> str:
    """Line breaks and plain lists are kept."""
    lines = []
    for line in text.strip().splitlines():
        marker = _OPENS_A_LIST.match(line.strip())
        lines.append(marker[0] + one_line(line.strip()[marker.end() :]) if marker else one_line(line))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def is_list(text: str) -> bool:
    return bool(_OPENS_A_LIST.match(text.lstrip()))


def running_text(text: str) -> str:
    """A list's items become sentences, for a place that holds one paragraph."""
    pieces = re.split(rf"(?m)^\s*{_OPENS_A_LIST.pattern}", text) if "\n" in text.strip() else [text]
    points = [piece.strip() for piece in pieces if piece.strip()]
    return " ".join([*(point if point.endswith(":") else sentence(point) for point in points[:-1]), *points[-1:]])


def sentence(text: str) -> str:
    return text if not text or text[-1] in ".!?…。" else f"{text.removesuffix(':')}."


def _inert(line: str) -> str:
    line = _CODE_OR_MARKUP.sub(lambda found: found[1] or f"{found[0][:-1]}\\{found[2]}", mask_secrets(line)[0])
    return f"\\{line}" if _OPENS_A_BLOCK.match(line) else line
