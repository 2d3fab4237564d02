"""Tells which markup a text is in, and hands it to its conversion."""

import re
from pathlib import PurePath

from incident_memory.documents.conversion.asciidoc import read_asciidoc
from incident_memory.documents.conversion.converted import Converted

HTML = {".html", ".htm", ".xhtml"}
RST = {".rst", ".rest"}
ASCIIDOC = {".adoc", ".asciidoc"}
WIKITEXT = {".wiki", ".wikitext", ".mediawiki"}
MARKDOWN = {".md", ".markdown", ".mdx", ".qmd", ".rmd"}
MARKUP_SUFFIXES = HTML | RST | ASCIIDOC | WIKITEXT | MARKDOWN

_HTML_PAGE = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*)?<(?:!doctype html|html|body|head)\b", re.I | re.S
)
_WIKI_HEADING = re.compile(r"(?m)^(={2,4})[^=\n]{1,200}\1 *$")
_ASCIIDOC_TITLE = re.compile(r"\s*= [^=\n]+\n")
_RST_MARK = re.compile(r"(?m)^\.\. [\w-]+::|>`__?(?!\w)")


def is_html(text: str) -> bool:
    is_confluence = text.lstrip().startswith("<") and not text.lstrip().startswith("<!--") and "</ac:" in text
    return is_confluence or bool(_HTML_PAGE.match(text))


def converted(text: str, name: str) -> Converted | None:
    """None for Markdown and plain text. The name decides, and the content where the name says nothing."""
    suffixes = {suffix.lower() for suffix in PurePath(name).suffixes[-2:]} & MARKUP_SUFFIXES
    is_unnamed = bool(name) and not suffixes and not re.search(r"(?m)^(?:```|## )", text)
    if is_html(text) or suffixes & HTML:
        from incident_memory.documents.conversion.html import read_page

        return read_page(text)
    if suffixes & RST or (is_unnamed and _RST_MARK.search(text)):
        from incident_memory.documents.conversion.rst import read_rst

        return read_rst(text)
    if suffixes & WIKITEXT or (is_unnamed and _WIKI_HEADING.search(text)):
        from incident_memory.documents.conversion.wikitext import read_wikitext

        return read_wikitext(text)
    return read_asciidoc(text) if suffixes & ASCIIDOC or (is_unnamed and _ASCIIDOC_TITLE.match(text)) else None
