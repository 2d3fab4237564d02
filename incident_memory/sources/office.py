"""A document's text, also where its file is Word's, a PDF, or a web archive such as Confluence's "Export to Word"."""

import email
import hashlib
import re

from incident_memory.documents.conversion.converted import Converted
from incident_memory.errors import InvalidInputError
from incident_memory.sources.files import MAX_DOCUMENT, MAX_WHOLE, MEGABYTE, SourceFile, decoded

_MOST_XML = 10 * MAX_DOCUMENT
_MIME = re.compile(r"(?i)(?:(?:[\w-]+:|[ \t]).*\r?\n){0,30}?content-type:\s*multipart/related")


def is_office_document(file: SourceFile) -> bool:
    return _is_pdf(file) or _is_word(file) or bool(_MIME.match(file.head[:4_000]))


def document_of(file: SourceFile) -> Converted:
    """In whichever markup it is. Pictures make an office file large, so there the limit is on the text."""
    if not is_office_document(file):
        return Converted(file.text(MAX_DOCUMENT, "document"))
    file.refuse_beyond(MAX_WHOLE, "Word or PDF file")
    document = _unpacked(file)
    if len(document.text) > MAX_DOCUMENT:
        raise InvalidInputError(f"its text is beyond the limit for a document, {MAX_DOCUMENT // MEGABYTE} MB")
    return document


def digest_of_file(file: SourceFile) -> str:
    with file.open() as stream:
        return hashlib.blake2b(stream.read(), digest_size=10).hexdigest()


def _is_pdf(file: SourceFile) -> bool:
    return file.start.lstrip().startswith(b"%PDF-")


def _is_word(file: SourceFile) -> bool:
    start = file.start
    return start.startswith(b"PK") and bool(file.suffixes & {".docx", ".docm"} or b"word/document" in start)


def _unpacked(file: SourceFile) -> Converted:
    with file.open() as stream:
        if _is_pdf(file):
            from incident_memory.documents.conversion.pdf import read_pdf

            return read_pdf(stream.read())
        if _is_word(file):
            from incident_memory.documents.conversion.word import read_word

            return read_word(stream, _MOST_XML)
        message = email.message_from_bytes(decoded(stream.read()).encode())
    for part in message.walk():
        if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
            return Converted(f"<html>{decoded(page)}")
    raise InvalidInputError("it is a web archive without a page")
