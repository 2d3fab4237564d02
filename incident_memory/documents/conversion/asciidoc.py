"""The parts of AsciiDoc that postmortems and runbooks use. No kept Python library reads it."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from incident_memory.documents.conversion.converted import PICTURES, Converted, fenced, table

_ATTRIBUTE = re.compile(r":([\w-]+)!?:(?: +(.*))?")
_BLOCK_STYLE = re.compile(r"\[(?:\[.*\]|[^\[\]]*)\]")
_CELL = re.compile(r"(?:(?:^|(?<=\s))(?:(\d)\+|\.(\d)\+)?[<^>]?[adehlms]?)?(?<!\\)\|", re.MULTILINE)
_Rules = tuple[tuple[str, Callable[[re.Match[str]], str]], ...]
_LINES: _Rules = (
    (r"(={1,6}) +(.+?)(?: =+)?", lambda found: f"\n{'#' * len(found[1])} {found[2]}\n"),
    (r"\s*(\*{1,5}|-) +(.*)", lambda found: f"{'   ' * (len(found[1]) - 1)}- {found[2].replace('[*]', '[x]', 1)}"),
    (r"\s*(\.{1,5}) +(.*)", lambda found: f"{'   ' * (len(found[1]) - 1)}1. {found[2]}"),
    (r"\.([^\s.].*)", lambda found: f"\n**{found[1]}**\n"),
    (r"(\d.{0,40}?)::(?: +(.*))?", lambda found: f"- {found[1]} {found[2] or ''}"),
    (r"(\S.{0,60}?)::(?: +(.*))?", lambda found: f"\n**{found[1].strip('*')}:** {found[2] or ''}"),
    (r"={4,}|\*{4,}|_{4,}|--|\+|'''|<<<|toc::\[\]|(?:ifn?def|ifeval|endif)::.*", lambda _: ""),
)
_INLINE: _Rules = (
    (r"(?:link:)?(https?://[^\s\[\]]+)\[([^\[\]]*?)\^?\]", lambda found: f"[{found[2] or found[1]}](<{found[1]}>)"),
    (r"(?:link|xref|mailto):([^\s\[\]]+)\[([^\[\]]*)\]", lambda found: found[2] or found[1]),
    (r"<<[\w-]+, ?([^<>]+)>>", lambda found: found[1]),
    (r"\[\.?line-through\]#([^#]+)#", lambda found: f"~~{found[1]}~~"),
    (
        r"`[^`]*`|(?<![\w*])\*([^\s*](?:[^*]*[^\s*])?)\*(?![\w*])",
        lambda found: f"*{found[0]}*" if found[1] else found[0],
    ),
    (r" \+$", lambda _: ""),
)


def read_asciidoc(text: str) -> Converted:
    lines = (line.rstrip() for line in text.split("\n"))
    front: dict[str, str] = {}
    written, unread, style = [], [], ""
    for line in lines:
        if re.fullmatch(r"-{4,}|\.{4,}|/{4,}|\+{4,}|```.*", line):
            code = _until("```" if line[0] == "`" else line, lines)
            written.append("" if line[0] == "/" else fenced(code))
        elif re.fullmatch(r"\|={3,}", line):
            written.append(_table(_until(line, lines), style, front))
        elif attribute := _ATTRIBUTE.fullmatch(line):
            front[attribute[1]] = attribute[2] or ""
        elif macro := re.match(r"(include|image)::(.*?)\[", line):
            unread.append(PICTURES if macro[1] == "image" else f'the included file "{macro[2][:80]}" was not read')
        elif not (_BLOCK_STYLE.fullmatch(line) or line.startswith("//")):
            written.append(_line(line, front))
        style = line if _BLOCK_STYLE.fullmatch(line) else style * line.startswith(".")
    return Converted("\n".join(written), {"date": front.get("revdate", "")} | front, unread)


def _until(end: str, lines: Iterator[str]) -> str:
    return "\n".join(takewhile(lambda line: line != end, lines))


def _line(line: str, attributes: dict[str, str]) -> str:
    line = _inline(line, attributes)
    return next((write(found) for pattern, write in _LINES if (found := re.fullmatch(pattern, line))), line)


def _inline(text: str, attributes: dict[str, str]) -> str:
    text = re.sub(r"\{([\w-]+)\}", lambda found: attributes.get(found[1], found[0])[:200], text)
    for pattern, write in _INLINE:
        text = re.sub(pattern, write, text)
    return text


def _table(body: str, style: str, attributes: dict[str, str]) -> str:
    """Cells run on from line to line. `cols`, or else the first line, says how many make a row."""
    columns = re.search(r'cols=(?:"([^"]*)"|([^,\]]*))', style)
    widths = re.split("[,;]", columns[1] or columns[2] or "") if columns else []
    counts = [re.match(r"\s*(\d\d?)(?:\*|$)" if len(widths) == 1 else r"\s*(\d\d?)\*", each) for each in widths]
    width = sum(int(count[1]) if count else 1 for count in counts)
    width = width or sum(int(across or 1) for across, _ in _CELL.findall(body.strip().partition("\n")[0])) or 1
    pieces = _CELL.split(body)[1:]
    cells: dict[int, str] = {}
    at = 0
    for across, down, cell in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        while at in cells:
            at += 1
        cells |= {at + row * width: _inline(cell.replace("\\|", "|"), attributes) for row in range(int(down or 1))}
        at += int(across or 1)
    return table([[cells.get(start + step, "") for step in range(width)] for start in range(0, at, width)])
