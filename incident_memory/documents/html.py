"""Rewrites an HTML page, such as a Confluence export, as Markdown, so that one reader serves both."""

import re
import warnings

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag

_FURNITURE = (
    "script, style, nav, footer, head, noscript, svg, button, #footer, #breadcrumb-section, .page-metadata, .toc-macro,"
    " .text-placeholder, .pageSection, ac\\:placeholder, ac\\:parameter, ac\\:task-id, ac\\:task-uuid"
)
_BLOCKS = {"p", "div", "section", "article", "blockquote", "details", "dl", "dd", "body", "main", "header", "hr"}
_GUIDANCE = re.compile(r"(?i)instructions?|guidance|hints?|prompts?")


def read_page(html: str) -> tuple[str | None, str]:
    """Its title and its content."""
    page = _parsed(html)
    title = " ".join(page.title.get_text().split()) if page.title else None
    content = page.select_one("#main-content")
    if title and content:
        title = title.partition(" : ")[2] or title  # Confluence puts the space's name first.
    elif page.h1:
        title = None
    return title, _markdown(content or page.article or page.main or page)


def markdown_of_fragment(html: str) -> str:
    fragment = _parsed(html)
    try:
        return _markdown(fragment)
    except RecursionError:
        return fragment.get_text(" ")


def _parsed(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore"):
        return BeautifulSoup(html, "html.parser")


def _markdown(root: Tag) -> str:
    for unwanted in root.select(_FURNITURE):
        unwanted.extract()
    return _tidy(_inner(root))


def _tidy(markdown: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in markdown.split("\n"))).strip()


def _inner(tag: Tag) -> str:
    return "".join(map(_written, tag.children))


def _line(tag: Tag) -> str:
    return " ".join(_inner(tag).split())


def _written(node: PageElement) -> str:
    if not isinstance(node, Tag):
        is_text = type(node) is NavigableString
        return re.sub(r"([*`]|<(?=\w)|(?<!\w)_)", r"\\\1", re.sub(r"\s+", " ", str(node))) if is_text else ""
    if re.fullmatch(r"h[1-6]", node.name):
        return f"\n\n{'#' * int(node.name[1])} {_line(node)}\n\n"
    if node.name in ("ul", "ol", "ac:task-list"):
        return "\n\n" + "\n".join(_item(item) for item in node.find_all(True, recursive=False)) + "\n\n"
    if node.name == "table":
        return f"\n\n{_table(node)}\n\n"
    if node.name == "pre":
        return f"\n\n````\n{node.get_text().strip()}\n````\n\n"
    if node.name in ("dt", "summary"):
        return f"\n\n**{_line(node).strip('*')}**\n\n"
    return f"\n\n{_inner(node).strip()}\n\n" if node.name in _BLOCKS else _inline(node)


def _inline(tag: Tag) -> str:
    if tag.name == "br":
        return "\n"
    if tag.name == "time" and tag.get("datetime"):
        return str(tag["datetime"])
    if tag.name == "code":
        return f"`{tag.get_text()}`"
    inner = _inner(tag)
    if not (words := inner.strip()):
        return inner
    if tag.name == "a" and "userlink" in str(tag.get("class")):
        return f"@{words.lstrip('@').replace(' ', chr(0x2060))}"  # A word joiner keeps the name in one piece.
    if tag.name == "a" and str(tag.get("href")).startswith("http"):
        return inner.replace(words, f"[{words}](<{tag['href']}>)")
    mark = {"strong": "**", "b": "**", "em": "*", "i": "*", "s": "~~", "del": "~~"}.get(tag.name, "")
    return inner.replace(words, f"{mark}{words}{mark}") + " " * (bool(mark) and words.endswith(":"))


def _item(item: Tag) -> str:
    state, box = item.find("ac:task-status"), item.find("input", type="checkbox")
    is_done = "checked" in item.get_attribute_list("class") or bool(box and box.has_attr("checked"))
    is_done |= bool(state and state.extract().get_text() == "complete")
    is_task = is_done or box or state or item.has_attr("data-inline-task-id")
    tick = f"[{'x' if is_done else ' '}] " if is_task else ""
    return f"- {tick}" + re.sub(r"\n+", "\n  ", _tidy(_inner(item)))


def _table(table: Tag) -> str:
    """A form, with a label before each cell of prose or lists, is written as labelled sections."""
    rows = [
        list(row.find_all(["th", "td"], recursive=False))
        for row in table.find_all("tr")
        if row.find_parent("table") is table
    ]
    if not (rows := [row for row in rows if row]):
        return ""
    guidance = {at for at, cell in enumerate(rows[0]) if at and _GUIDANCE.fullmatch(cell.get_text().strip())}
    rows = [[cell for at, cell in enumerate(row) if at not in guidance] for row in rows]
    is_rich = any(row[-1].find(["ul", "ol", "table"]) or len(row[-1].find_all(["p", "br"])) > 1 for row in rows)
    if is_rich and all(len(row) == 2 and not re.search(r"\d:\d\d", row[0].get_text()) for row in rows):
        return "\n\n".join(f"## {_line(label).replace('**', '')}\n\n{_inner(value).strip()}" for label, value in rows)
    lines = [[_line(cell).replace("|", "\\|") for cell in row] for row in rows]
    width = max(map(len, lines))
    lines.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(cells + [''] * (width - len(cells)))} |" for cells in lines)
