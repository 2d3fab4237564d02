"""reStructuredText, as docutils reads it."""

import re

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree

from incident_memory.documents.conversion.converted import PICTURES, Converted
from incident_memory.documents.conversion.html import read_page
from incident_memory.errors import InvalidInputError

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "stylesheet_path": [],
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "output_encoding": "unicode",
    "math_output": "latex",
}
_ROLE = re.compile(r"(?<![\w:]):(?!code:|literal:)[\w:-]{1,30}:`([^`<\n]{1,200}?)(?: ?<[^`>]*>)?`")
_DIRECTIVE = re.compile(r"\.\. ([\w:-]+)::")
_FETCHING = {"include", "literalinclude", "raw", "csv-table", "toctree"}


def read_rst(text: str) -> Converted:
    try:
        return _converted(text)
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(f"it is not reStructuredText that can be read ({str(error)[:80]})") from None


def _converted(text: str) -> Converted:
    settings = _SETTINGS | {"line_length_limit": max(10_000, *map(len, text.expandtabs().split("\n")))}
    tree = publish_doctree(_ROLE.sub(r"\1", text), settings_overrides=settings)
    unread = [PICTURES] * any(tree.findall(nodes.image))
    for node in list(tree.findall(lambda node: isinstance(node, nodes.image | nodes.comment | nodes.topic))):
        if not isinstance(node, nodes.topic) or "contents" in node["classes"]:
            node.parent.remove(node)
    for message in list(tree.findall(nodes.system_message)):
        unread += _keep_source(message)
    for field in list(tree.findall(nodes.field)):
        _label(field)
    page = read_page(publish_from_doctree(tree, writer="html5", settings_overrides=settings))
    return Converted(page.text, unread=unread)


def _keep_source(message: nodes.system_message) -> list[str]:
    """What docutils cannot parse, such as a directive of Sphinx, is kept as it was written."""
    source = next(iter(message.findall(nodes.literal_block)), None)
    directive = _DIRECTIVE.match(source.astext()) if source else None
    if directive and directive[1] in _FETCHING:
        return [f'its "{directive[1]}" directive was not read']
    if source and message["level"] > 2:
        message.replace_self(nodes.literal_block(text=source.astext()))
    return []


def _label(field: nodes.field) -> None:
    """`:Date: 2025-03-20` becomes the line `Date: 2025-03-20`."""
    name, body = field.children
    if body.children and isinstance(first := body.children[0], nodes.paragraph) and isinstance(name, nodes.Element):
        first.insert(0, nodes.Text(f"{name.astext()}: "))
        field.replace_self(nodes.container("", *body.children))
