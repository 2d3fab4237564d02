"""HTML, which most other formats also pass through."""

import re
import warnings
from html import escape
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import Tag
from markdownify import MarkdownConverter

from incident_memory.documents.conversion import confluence, google_docs, notion
from incident_memory.documents.conversion.converted import PICTURES, Converted, mention, table
from incident_memory.model.base import storable

_FURNITURE = (
    "script, style, nav, footer, head, noscript, svg, button, #footer, #breadcrumb-section, .page-metadata, .toc-macro,"
    " .text-placeholder, .pageSection, .headerlink, .mw-editsection"
)
_ICON = re.compile(r"icon|emoji|avatar|logo")
_GUIDANCE = re.compile(r"(?i)instructions?|guidance|hints?|prompts?")
_CDATA = re.compile(r"<!\[CDATA\[((?:[^\]<]++|\](?!\]>)|<(?!!\[CDATA\[))*+)\]\]>")
_CLOSED_AT_ONCE = re.compile(r"(?i)<(time|(?:ac|ri):[\w-]+)((?:\s[^<>]*)?)/>")
_WIDEST_SPAN = 50


def read_page(html: str) -> Converted:
    page = _parsed(html)
    title = " ".join(page.title.get_text().split()) if page.title else None
    unread = [*confluence.rewrite(page), *google_docs.rewrite(page)]
    notion.rewrite(page)
    content = page.select_one("#main-content")
    if title and content:
        title = title.partition(" : ")[2] or title  # Confluence puts the space's name first.
    elif page.h1:
        title = None
    root = content or page.article or page.main or page
    text = _markdown(root)
    if any(not _ICON.search(str(picture.get("class"))) for picture in root.find_all("img")):
        unread.append(PICTURES)
    return Converted(text, {"title": title} if title else {}, unread)


def markdown_of_fragment(html: str) -> str:
    fragment = _parsed(html)
    try:
        confluence.rewrite(fragment)
        return _markdown(fragment)
    except RecursionError:
        return fragment.get_text(" ")


def _parsed(html: str) -> BeautifulSoup:
    """Confluence stores its pages as XML, with two forms that mean something else in HTML."""
    html = _CLOSED_AT_ONCE.sub(r"<\1\2></\1>", _CDATA.sub(lambda found: escape(found[1]), storable(html)))
    with warnings.catch_warnings(action="ignore"):
        return BeautifulSoup(re.sub(r"(?i)</(?:body|html)\s*>", "", html), "lxml", huge_tree=True)


def _markdown(root: Tag) -> str:
    for unwanted in root.select(_FURNITURE):
        unwanted.extract()
    for nested in root.select("ul > ul, ul > ol, ol > ul, ol > ol"):
        if item := nested.find_previous_sibling("li"):
            item.append(nested)
    for numbered in root.find_all("ol"):
        for number, item in enumerate(numbered.find_all("li", recursive=False), _number(numbered, "start")):
            item["data-number"] = str(number)
    lines = _Writer().convert_soup(root).split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()


class _Writer(MarkdownConverter):
    """Keeps what tells the facts: tick boxes, mentions, exact dates, and each table cell under its header."""

    class Options:
        heading_style = "atx"
        wrap = True
        wrap_width = None

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return re.sub(r"([*`]|<(?=\w)|(?<!\w)_)", r"\\\1", text)

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not (words := text.strip()) or "_noformat" in parent_tags:
            return text
        if "userlink" in str(el.get("class")):
            return text.replace(words, mention(words))
        return text.replace(words, f"[{words}](<{el['href']}>)") if str(el.get("href")).startswith("http") else text

    def convert_strong(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Markdown does not end bold words at a colon that a letter follows."""
        if not (words := text.strip()) or parent_tags & {"_noformat", "b", "strong"}:
            return text
        is_crowded = text.endswith(":") and not (el.next_sibling and el.next_sibling.text[:1].isspace())
        return text.replace(words, f"**{words}**") + " " * is_crowded

    convert_b = convert_strong

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n**{' '.join(text.split()).strip('*')}**\n\n" if text.strip() else ""

    convert_summary = convert_dt

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text.strip()}\n\n"

    convert_details = convert_header = convert_aside = convert_hr = convert_dd

    def convert_time(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(el.get("datetime") or text)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "✅" if el.get("alt") in ("(tick)", "✅") else ""

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        box = next((box for box in el.find_all("input", type="checkbox") if box.find_parent("li") is el), None)
        is_done = "checked" in el.get_attribute_list("class") or el.get("aria-checked") == "true"
        is_done |= bool(box and box.has_attr("checked"))
        is_task = is_done or box or el.has_attr("data-inline-task-id") or el.has_attr("aria-checked")
        tick = f"[{'x' if is_done else ' '}] " if is_task else ""
        mark = f"{el['data-number']}. " if el.has_attr("data-number") else "- "
        return mark + tick + re.sub(r"\n+", "\n" + " " * len(mark), text.strip()) + "\n" if text.strip() else ""

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        is_loose_box = el.get("type") == "checkbox" and "li" not in parent_tags
        return f"[{'x' if el.has_attr('checked') else ' '}] " if is_loose_box else ""

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> Any:
        if node.name == "table":
            return f"\n\n{self._table(node)}\n\n"
        return super().process_tag(node, parent_tags)  # type: ignore[misc]

    def _table(self, node: Tag) -> str:
        """A form, with a label before each cell of prose or lists, is written as labelled sections."""
        if not (rows := _grid(node)):
            return ""
        guidance = {at for at, cell in enumerate(rows[0]) if at and cell and _GUIDANCE.fullmatch(cell.text.strip())}
        rows = [[cell for at, cell in enumerate(row) if at not in guidance] for row in rows]
        written = [[self._cell(cell) if cell else "" for cell in row] for row in rows]
        caption = "".join(f"{self._cell(each)}\n\n" for each in node.find_all("caption", recursive=False))
        if all(len(row) == 1 and "\n" in row[0] for row in written):
            return caption + "\n\n".join(row[0] for row in written)
        last = [row[-1] for row in rows if row[-1]]
        is_rich = any(cell.find(["ul", "ol", "table", "pre"]) or len(cell.find_all(["p", "br"])) > 1 for cell in last)
        if is_rich and all(len(row) == 2 and not re.search(r"\d:\d\d", row[0]) for row in written):
            sections = (f"## {' '.join(label.replace('**', '').split())}\n\n{value}" for label, value in written)
            return caption + "\n\n".join(sections)
        return caption + table(written)

    def _cell(self, cell: Tag) -> str:
        cell.name = "div"
        return str(self.process_tag(cell, set())).strip()


def _grid(node: Tag) -> list[list[Tag | None]]:
    """A cell that spans rows stands in each of them, and one that spans columns leaves the others empty."""
    rows: list[list[Tag | None]] = []
    above: dict[int, tuple[Tag, int]] = {}
    for line in (line for line in node.find_all("tr") if line.find_parent("table") is node):
        row: list[Tag | None] = []
        cells = list(reversed(line.find_all(["th", "td"], recursive=False)))
        while (is_held := len(row) in above and above[len(row)][1] > len(rows)) or cells:
            if is_held:
                row.append(above[len(row)][0])
            else:
                cell = cells.pop()
                above[len(row)] = cell, len(rows) + _number(cell, "rowspan") * (not cell.find("table"))
                row += [cell, *[None] * (min(_number(cell, "colspan"), _WIDEST_SPAN) - 1)]
        rows.append(row)
    return [row for row in rows if row]


def _number(tag: Tag, name: str) -> int:
    return int(written) if re.fullmatch(r"[1-9][0-9]{0,2}", written := str(tag.get(name))) else 1
