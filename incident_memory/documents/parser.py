"""The one Markdown dialect: CommonMark with tables and strikethrough."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Sequence

    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SAFE_LINK = re.compile(r"https?://|mailto:|[^:]*(?:[/?#]|$)", re.IGNORECASE)


@cache
def parser(*, raw_html: bool = False, indented_code: bool = True) -> "MarkdownIt":
    """As it comes, it is safe to render with. `raw_html` is for reading only: it lets any tag and link through."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": raw_html, "maxNesting": 40}).enable(["table", "strikethrough"])
    if not raw_html:
        markdown.validateLink = lambda url: bool(_SAFE_LINK.match(url.strip()))  # type: ignore[method-assign]
    markdown.add_render_rule("image", _image_as_link)
    return markdown if indented_code else markdown.disable("code")


def _image_as_link(_renderer: Any, tokens: "Sequence[Token]", at: int, *_: Any) -> str:
    label = escape(tokens[at].content or "image")
    if sum(token.nesting for token in tokens[:at] if token.tag == "a"):
        return label
    return f'<a href="{escape(str(tokens[at].attrs["src"]))}">{label}</a>'
