"""Word's .docx, as an HTML page."""

import zipfile
from typing import IO

import mammoth

from incident_memory.documents.conversion.converted import COMMENTS, Converted
from incident_memory.errors import InvalidInputError

_LISTS = [
    f"p[style-name='List {name}{f' {level + 1}' * bool(level)}'] => {'ul|ol > li > ' * level}{tag} > li:fresh"
    for name, tag in (("Bullet", "ul"), ("Number", "ol"))
    for level in range(3)
]
_STYLES = "\n".join(["p.Title => h1:fresh", "p[style-name='Title'] => h1:fresh", *_LISTS])


def read_word(stream: IO[bytes], most_xml: int) -> Converted:
    """Pictures are never opened, so only the XML counts towards the limit."""
    try:
        with zipfile.ZipFile(stream) as archive:
            parts = {entry.filename: entry.file_size for entry in archive.infolist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InvalidInputError(f"it cannot be read: {error}") from None
    if sum(size for name, size in parts.items() if "/media/" not in name or name.endswith("xml")) > most_xml:
        raise InvalidInputError(f"its text unpacks to more than the limit of {most_xml // 1_000_000} MB")
    try:
        html = mammoth.convert_to_html(
            stream,
            style_map=_STYLES,
            convert_image=mammoth.images.img_element(lambda _: {}),
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    except Exception as error:  # mammoth has no error of its own, and lets through whatever a damaged part causes.
        raise InvalidInputError(f"it is not a Word document that can be read ({error}); save it again") from None
    return Converted(f"<html>{html}", unread=[COMMENTS] * ("word/comments.xml" in parts))
