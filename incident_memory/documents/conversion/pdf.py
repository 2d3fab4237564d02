"""A PDF holds placed letters, so headings, lists, paragraphs and tables are told by size and position."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from incident_memory.documents.conversion.converted import PICTURES, Converted, table
from incident_memory.documents.stamps import stamp_at
from incident_memory.errors import InvalidInputError

if TYPE_CHECKING:
    from pdfplumber.page import Page

MOST_PAGES = 100
_BULLET = re.compile(r"(?:[•●○◦▪■‣·–*\uf0a7\uf0b7-]|\(cid:\d+\))\u200b?")
_OWN_LINE = re.compile(r"\d+[.)] |[☐☑☒]|[A-Z][\w ]{0,25}: ")
_PAGE_NUMBER = re.compile(r"(?i)(?:page )?\d+(?: ?(?:/|of) ?\d+)?")


@dataclass
class _Line:
    top: float
    cells: list[tuple[float, str]] = field(default_factory=list)
    """Its runs of words, each with its left edge. A wide gap parts them."""
    size: float = 0
    right: float = 0
    is_bold: bool = False
    is_item: bool = False
    in_margin: bool = False
    rows: list[list[str]] = field(default_factory=list)
    """It stands for a whole table."""

    @property
    def text(self) -> str:
        return " ".join(words for _, words in self.cells)

    @property
    def left(self) -> float:
        return self.cells[0][0] if self.cells else 0


def read_pdf(content: bytes) -> Converted:
    try:
        import pdfplumber
    except ImportError:
        raise InvalidInputError('reading a PDF needs the pdf extra: pip install "incident-memory[pdf]"') from None

    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        with pdfplumber.open(BytesIO(content)) as pdf:
            count = len(pdf.pages)
            pages = [_read_page(page) for page in pdf.pages] if count <= MOST_PAGES else []
    except Exception as error:  # pdfminer lets through whatever a damaged object causes.
        raise InvalidInputError(f"it is damaged or protected by a password ({str(error)[:80] or 'no PDF'})") from None
    if count > MOST_PAGES:
        raise InvalidInputError(f"it has {count:,} pages, and the limit for a PDF is {MOST_PAGES}")
    if not (lines := _without_margins([lines for lines, _ in pages])):
        raise InvalidInputError("it holds no text; a scan needs text recognition first")
    unread = [f"page {number} holds no text, and was not read" for number, page in enumerate(pages, 1) if not page[0]]
    return Converted(
        "".join(_written(_with_tables(lines))).strip(), unread=unread + [PICTURES] * any(p[1] for p in pages)
    )


def _read_page(page: "Page") -> tuple[list[_Line], bool]:
    """Its lines from top to bottom, and whether it has pictures."""
    ruled = [each for each in page.find_tables() if len(each.rows) > 1 and len(each.columns) > 1]
    lines = [_Line(each.bbox[1], rows=[[cell or "" for cell in row] for row in each.extract()]) for each in ruled]
    rows: list[list[dict[str, Any]]] = []
    for word in sorted(page.extract_words(return_chars=True, x_tolerance_ratio=0.15), key=lambda word: word["bottom"]):
        if not any(e.bbox[0] <= word["x0"] <= e.bbox[2] and e.bbox[1] < word["bottom"] <= e.bbox[3] + 1 for e in ruled):
            is_beside = rows and word["bottom"] - rows[-1][0]["bottom"] < word["height"] / 2
            rows[-1].append(word) if is_beside else rows.append([word])
    dots = [shape for shape in page.curves + page.rects if 1 < shape["width"] < 7 and 1 < shape["height"] < 7]
    lines += [_line(sorted(row, key=lambda word: word["x0"]), dots, page.height) for row in rows]
    has_pictures = bool(page.images)
    page.close()
    return sorted(lines, key=lambda line: line.top), has_pictures


def _line(words: list[dict[str, Any]], dots: list[dict[str, Any]], height: float) -> _Line:
    """A browser draws a bullet, and a word processor types it."""
    is_typed = len(words) > 1 and bool(_BULLET.fullmatch(words[0]["text"]))
    words = words[is_typed:]
    first, letters = words[0], [letter for word in words for letter in word["chars"]]
    line = _Line(first["top"], [(first["x0"], first["text"])], right=words[-1]["x1"])
    line.size = Counter(round(letter["size"], 1) for letter in letters).most_common(1)[0][0]
    line.is_bold = all("bold" in str(letter["fontname"]).lower() for letter in letters)
    line.is_item = is_typed or any(
        first["top"] < d["top"] < first["bottom"] and 0 < first["x0"] - d["x0"] < 30 for d in dots
    )
    line.in_margin = not 0.08 < first["top"] / height < 0.91
    for before, word in pairwise(words):
        if word["x0"] - before["x1"] > line.size and not re.fullmatch(r"\d+[.)]|[☐☑☒]", line.text):
            line.cells.append((word["x0"], word["text"]))
        else:
            line.cells[-1] = line.cells[-1][0], f"{line.cells[-1][1]} {word['text']}"
    return line


def _without_margins(pages: list[list[_Line]]) -> list[_Line]:
    """Without page numbers, running heads, and the date and address that a browser prints in small letters."""
    lines = [line for page in pages for line in page]
    body = _body_size(lines)
    seen = Counter((re.sub(r"\d+", "", line.text), round(line.top)) for line in lines if line.in_margin)

    def is_furniture(line: _Line) -> bool:
        is_repeated = seen[re.sub(r"\d+", "", line.text), round(line.top)] > max(1, len(pages) // 2)
        return line.size < body * 0.9 or (is_repeated and line.size <= body) or bool(_PAGE_NUMBER.fullmatch(line.text))

    return [line for line in lines if not (line.in_margin and is_furniture(line))]


def _body_size(lines: list[_Line]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text) * (not (line.is_bold or line.in_margin))
    return max(sizes, key=lambda size: (sizes[size], -size), default=0)


def _with_tables(lines: list[_Line]) -> list[_Line]:
    """Lines whose words stand in the same columns are a table without rules. One may go on over a page break."""
    found: list[_Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        last = found[-1] if found and found[-1].rows else None
        if last and line.rows and len(line.rows[0]) == len(last.rows[0]) and line.top < last.top:
            last.rows += line.rows[line.rows[0] == last.rows[0] :]
        elif last and (row := _in_columns(line, last)) and (len(line.cells) > 1 or not row[0]):
            if row[0]:
                last.rows.append(row)
            else:
                last.rows[-1] = [f"{above} {cell}" for above, cell in zip(last.rows[-1], row, strict=True)]
        else:
            below = _in_columns(following, line) if following and len(line.cells) > 1 and not line.is_item else None
            line.rows = [[words for _, words in line.cells]] if below and any(below[1:]) else line.rows
            found.append(line)
    return found


def _in_columns(line: _Line, header: _Line) -> list[str] | None:
    row = [next((words for left, words in line.cells if abs(left - edge) < 3), "") for edge, _ in header.cells]
    return row if line.cells and sum(map(bool, row)) == len(line.cells) and not line.is_item else None


def _written(lines: list[_Line]) -> Iterator[str]:
    body, margin = _body_size(lines), max(line.right for line in lines)
    headings = sorted({line.size for line in lines if line.size > body * 1.12 and not line.rows}, reverse=True)
    indents: list[float] = []
    for before, line in pairwise([_Line(0), *lines]):
        text = re.sub(r"([*`]|<(?=\w))", r"\\\1", line.text)
        if line.rows:
            yield f"\n{table(line.rows)}"
        elif _continues(before, line, margin, is_heading=line.size in headings):
            yield text if re.search(r"\w-$", before.text) else f" {text}"
        elif line.size in headings:
            indents = []
            yield f"\n\n{'#' * min(headings.index(line.size) + 1, 6)} {text}"
        elif line.is_item:
            indents = [*(left for left in indents if left < line.left - 3), line.left]
            yield f"\n{'  ' * (len(indents) - 1)}- {text}"
        else:
            indents = []
            yield f"\n\n**{text}**" if line.is_bold else f"\n\n{text}"


def _continues(before: _Line, line: _Line, margin: float, *, is_heading: bool) -> bool:
    """The line before was broken because the next word did not fit."""
    if before.rows or line.is_item or (before.size, before.is_bold) != (line.size, line.is_bold):
        return False
    if line.top - before.top > line.size * 1.7:
        return False
    is_full = before.right + (len(line.text.split()[0]) + 2) * line.size * 0.6 > margin
    is_mid_sentence = bool(re.search(r"(?:,|\b(?:at|on|from|to|and|until|by|between|around))$", before.text))
    opens = _OWN_LINE.match(line.text) or (stamp_at(line.text) and not is_mid_sentence)
    return is_heading or (not opens and (is_full or line.text[0].islower()))
