"""Markdown that anybody may have written, as HTML that is safe in a page."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SAFE_LINK = re.compile(r"https?://|mailto:|[^:]*(?:[/?#]|$)", re.IGNORECASE)
_STYLE = (
    "body{font:16px/1.55 system-ui,sans-serif;max-width:48rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}"
    "blockquote{margin:1rem 0;padding:0 1rem;border-left:4px solid #c90}pre{overflow:auto}"
    "table{border-collapse:collapse}td,th{border:1px solid #999;padding:.25rem .5rem}"
)


def markdown_to_html(markdown: str) -> str:
    """Raw HTML is shown as text, only web, mail and relative links work, and an image becomes a link to it."""
    return str(_renderer().render(markdown))


def html_document(markdown: str, title: str) -> str:
    """A page that stands alone, for saving or mailing."""
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n<main>\n{markdown_to_html(markdown)}</main>\n</body>\n</html>\n"
    )


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    renderer.validateLink = lambda url: bool(_SAFE_LINK.match(url.strip()))  # type: ignore[method-assign]
    renderer.add_render_rule("image", _image_as_link)
    return renderer


def _image_as_link(_renderer: Any, tokens: "Sequence[Token]", at: int, *_: Any) -> str:
    label = escape(tokens[at].content or "image")
    if sum(token.nesting for token in tokens[:at] if token.tag == "a"):
        return label
    return f'<a href="{escape(str(tokens[at].attrs["src"]))}">{label}</a>'
