"""Google Docs' HTML says by style sheet and class names what other pages say by tags."""

import re
from urllib.parse import unquote

from bs4 import BeautifulSoup
from bs4.element import Tag

from incident_memory.documents.conversion.converted import COMMENTS

_RULE = re.compile(r"\.(c\d+)\s*\{([^{}]*)\}")
_STYLES = {
    "strong": re.compile(r"font-weight:\s*(?:[6-9]00|bold)"),
    "del": re.compile(r"text-decoration:[^;]*line-through"),
    "em": re.compile(r"font-style:\s*italic"),
}
_LEVEL = re.compile(r"lst-kix_\w+-(\d)")
_REDIRECT = re.compile(r"https?://www\.google\.com/url\?(?:[^#]*?&)??q=([^&]+)")


def rewrite(page: BeautifulSoup) -> list[str]:
    """Returns what was left out."""
    for link in page.find_all("a", href=_REDIRECT):
        link["href"] = _REDIRECT.sub(lambda found: unquote(found[1]), str(link["href"]).partition("&sa=")[0])
    rules = dict(_RULE.findall("".join(style.text for style in page.find_all("style"))))
    if not (rules or page.find(class_=["doc-content", _LEVEL])):
        return []
    for title in page.select("p.title"):
        title.name = "h1"
    for span in page.find_all("span"):
        classes = span.get_attribute_list("class")
        _mark(span, ";".join([*(rules.get(name, "") for name in classes), str(span.get("style"))]))
    _nest_lists(page)
    comments = page.select('a[href^="#cmnt"]')
    for link in comments:
        ((str(link["href"]).startswith("#cmnt_ref") and link.find_parent("div")) or link).extract()
    return [COMMENTS] if comments else []


def _mark(span: Tag, style: str) -> None:
    """A word may be cut into several spans of one style, which Markdown cannot mark one by one."""
    name = next((name for name, pattern in _STYLES.items() if pattern.search(style)), None)
    if not name or span.find_parent(["h1", "h2", "h3", "h4", "h5", "h6"]):
        return
    if isinstance(before := span.previous_sibling, Tag) and before.name == name:
        before.append(span)
    else:
        span.name = name


def _nest_lists(page: BeautifulSoup) -> None:
    """Each level is a list of its own, beside the one that it belongs in."""
    listed = [(each, each.find_previous_sibling()) for each in page.find_all(["ul", "ol"], class_=_LEVEL)]
    open_lists: dict[int, Tag] = {}
    last = None
    for each, before in listed:
        level = int(_LEVEL.findall(str(each["class"]))[0])
        open_lists = {at: outer for at, outer in open_lists.items() if at < level and before is last}
        if open_lists and (items := open_lists[max(open_lists)].find_all("li", recursive=False)):
            items[-1].append(each)
        open_lists[level] = last = each
