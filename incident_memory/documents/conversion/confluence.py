"""Rewrites the macros and other elements of Confluence's storage format as plain HTML."""

from bs4 import BeautifulSoup
from bs4.element import Tag

from incident_memory.documents.conversion.converted import mention

_WITHOUT_CONTENT = {"toc", "anchor", "pagetree", "recently-updated", "contributors", "change-history", "livesearch"}
_MACHINERY = ["ac:placeholder", "ac:parameter", "ac:task-id", "ac:task-uuid", "ac:adf-attribute", "ac:adf-fallback"]
_PLAIN = {"ac:task-list": "ul", "ac:rich-text-body": "div", "ac:layout-cell": "div", "ac:adf-content": "div"}


def rewrite(page: BeautifulSoup) -> list[str]:
    """Returns what could not be read, since Confluence fetches it only when the page is shown."""
    unread = []
    for tag in reversed(page.find_all(lambda tag: tag.name.startswith("ac:"))):
        if tag.name in ("ac:structured-macro", "ac:macro"):
            unread += _macro(page, tag)
        elif tag.name == "ac:link":
            unread += _link(tag)
        elif tag.name == "ac:task":
            state = tag.find("ac:task-status", recursive=False)
            tag.name, tag["aria-checked"] = "li", str(bool(state and state.extract().text == "complete")).lower()
        elif tag.name == "ac:emoticon":
            tag.replace_with("✅" if tag.get("ac:name") == "tick" else str(tag.get("ac:emoji-fallback", "")))
        else:
            tag.name = "img" if tag.name == "ac:image" else _PLAIN.get(tag.name, tag.name)
    for tag in page.find_all(_MACHINERY):
        tag.extract()
    for shown in page.find_all(class_="jira-table"):
        if not shown.find("td"):
            unread.append(_not_read(shown, "Jira"))
            shown.extract()
    return unread


def _macro(page: BeautifulSoup, macro: Tag) -> list[str]:
    name = str(macro.get("ac:name")).lower()
    given = {str(each.get("ac:name")): each.text for each in macro.find_all("ac:parameter", recursive=False)}
    if body := macro.find("ac:plain-text-body", recursive=False):
        body.name = "pre"
    elif macro.find("div", recursive=False):
        if title := given.get("title"):
            macro.insert(0, page.new_tag("summary", string=title))
    elif name == "status" or (name == "jira" and "key" in given):
        macro.replace_with(given.get("key") or given.get("title", ""))
    elif name not in _WITHOUT_CONTENT:
        return [_not_read(macro, "Jira" if name.startswith("jira") else f'"{name[:40]}"')]
    return []


def _link(link: Tag) -> list[str]:
    if link.text.strip() or not (target := link.find(True)):
        return []
    if target.name == "ri:user" and not target.get("ri:username"):
        return ["it names people only by their Confluence ids, which were not read; an HTML export has their names"]
    name = target.get("ri:content-title") or target.get("ri:filename") or ""
    link.replace_with(mention(str(target["ri:username"])) if target.name == "ri:user" else str(name))
    return []


def _not_read(macro: Tag, name: str) -> str:
    heading = macro.find_previous(["h1", "h2", "h3", "h4"])
    place = f' under "{heading.text.strip()[:60]}"' if heading else ""
    return f"a {name} macro{place} was not read, since the page does not hold its content"
