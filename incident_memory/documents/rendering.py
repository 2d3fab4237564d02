"""Markdown that anybody may have written, as HTML that is safe in a page."""

from html import escape

from incident_memory.documents.parser import parser

_STYLE = (
    "body{font:16px/1.55 system-ui,sans-serif;max-width:48rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}"
    "blockquote{margin:1rem 0;padding:0 1rem;border-left:4px solid #c90}pre{overflow:auto}"
    "table{border-collapse:collapse}td,th{border:1px solid #999;padding:.25rem .5rem}"
)


def markdown_to_html(markdown: str) -> str:
    """Raw HTML is shown as text, only web, mail and relative links work, and an image becomes a link to it."""
    return str(parser().render(markdown))


def html_document(markdown: str, title: str) -> str:
    """A page that stands alone, for saving or mailing."""
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n<main>\n{markdown_to_html(markdown)}</main>\n</body>\n</html>\n"
    )


def heading_lines(markdown: str) -> list[int | None]:
    """The line of each heading that `markdown_to_html` writes; None for one inside a list or a quotation."""
    headings = [token for token in parser().parse(markdown) if token.type == "heading_open"]
    return [token.map[0] + 1 if token.map and not token.level else None for token in headings]
