"""MediaWiki's markup, as mwparserfromhell reads it."""

import re

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from incident_memory.documents.conversion.converted import PICTURES, Converted, fenced, mention, table
from incident_memory.errors import InvalidInputError

_STATES = {"done": "(done)", "fixed": "(done)", "resolved": "(done)", "yes": "(done)", "tick": "(done)"}
_STATES |= dict.fromkeys(("not done", "notdone", "todo", "to do", "doing", "in progress", "pending"), "(open)")
_MARKS = {
    "b": "**",
    "strong": "**",
    "i": "*",
    "em": "*",
    "s": "~~",
    "del": "~~",
    "strike": "~~",
    "code": "`",
    "tt": "`",
}
_MOST_UNCLOSED = 20
"""The parser tries each of them against all the rest."""
_BULLET, _INDENT = "\x01", "\x02"
"""Stand for each level of a list, and for a colon that indents or defines, until the whole line is known."""


def read_wikitext(text: str) -> Converted:
    if text.count("{{") - text.count("}}") > _MOST_UNCLOSED:
        raise InvalidInputError(f"it has more than {_MOST_UNCLOSED} templates that are never closed")
    writer = _WikiWriter()
    written = writer.written(mwparserfromhell.parse(re.sub(r"__[A-Z]+__", "", text)))
    written = re.sub(f"(?m)(?:^|(?<={_BULLET})){_INDENT}+", "", written).replace(_INDENT, ":")
    written = re.sub(f"({_BULLET}+) *", lambda found: "  " * (len(found[1]) - 1) + "- ", written)
    return Converted(written, unread=writer.unread)


class _WikiWriter:
    def __init__(self) -> None:
        self.unread: list[str] = []

    def written(self, code: Wikicode | None) -> str:
        return "".join(map(self._node, code.nodes)) if code else ""

    def _node(self, node: nodes.Node) -> str:
        match node:
            case nodes.Heading():
                return f"\n{'#' * node.level} {self.written(node.title).strip()}\n"
            case nodes.Template():
                return self._template(node)
            case nodes.Tag():
                return self._tag(node)
            case nodes.Wikilink() if re.match(r"(?i)(?:file|image|category):", str(node.title)):
                self.unread += [PICTURES] * (str(node.title)[0] not in "cC")
                return ""
            case nodes.Wikilink():
                return self.written(node.text) or re.sub(r"(?i)^(?:phab|user):", "", str(node.title))
            case nodes.ExternalLink():
                return f"[{self.written(node.title)}](<{node.url}>)" if node.title else str(node.url)
            case nodes.HTMLEntity():
                return str(node.normalize())
        return "" if isinstance(node, nodes.Comment) else str(node)

    def _template(self, template: nodes.Template) -> str:
        """An infobox becomes labelled lines. What another template would show is not in the page."""
        name = str(template.name).strip().lower()
        values = [(each, self.written(each.value).strip()) for each in template.params]
        unnamed = " ".join(value for each, value in values if not each.showkey)
        if name in _STATES:
            return _STATES[name]
        if name in ("ping", "u", "user") and unnamed:
            return mention(unnamed)
        if "\n" in str(template) or len(values) > 2:
            lines = [
                f"{str(each.name).strip().capitalize()}: {value}" for each, value in values if each.showkey and value
            ]
            return "\n\n".join(["", *lines, unnamed, ""]) if lines else unnamed
        if not unnamed:
            self.unread.append(f"the template {{{{{name[:40]}}}}} was not read")
        return unnamed

    def _tag(self, tag: nodes.Tag) -> str:
        name = str(tag.tag).lower()
        if name in ("li", "dd") and tag.wiki_markup:
            return _BULLET if name == "li" else _INDENT
        if name == "table":
            return self._table(tag)
        if name in ("pre", "syntaxhighlight", "source"):
            return fenced(str(tag.contents))
        inner = "" if name == "ref" else self.written(tag.contents)
        if name in _MARKS and (words := inner.strip()) and "\n" not in words:
            return inner.replace(words, f"{_MARKS[name]}{words}{_MARKS[name]}")
        return "\n" if name in ("br", "hr") else inner

    def _table(self, tag: nodes.Tag) -> str:
        """The first row needs no mark of its own."""
        rows = [tag, *(row for row in tag.contents.filter_tags(recursive=False) if row.tag == "tr")]
        cells = ([c for c in row.contents.filter_tags(recursive=False) if c.tag in ("td", "th")] for row in rows)
        return table([[self.written(c.contents) for c in row if not str(c).startswith("|+")] for row in cells])
