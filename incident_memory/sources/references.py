"""The ids and links by which one record speaks of another."""

import re

_LINK = re.compile(r"https?://[^\s<>()\[\]\"'`|]{4,2000}")
_ID = re.compile(r"(?<![\w-])(?:[A-Z][A-Z0-9]{1,14}-\d{1,9}|(?=[A-Z]{0,25}\d)[A-Z][A-Z0-9]{6,25})(?![\w-])")
MOST_REFERENCES = 100


def is_link(text: str) -> bool:
    return bool(_LINK.fullmatch(text.strip()))


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(link.rstrip(".,;:*_") for link in _LINK.findall(text)))


def ids_in(text: str) -> list[str]:
    return _ID.findall(text)


def references_in(text: str) -> list[str]:
    return names_of(*ids_in(text), *links_in(text))[:MOST_REFERENCES]


def names_of(*texts: str | None) -> list[str]:
    """Each id or link in one spelling. A plain number names nothing outside its own file, and a path is no link."""
    names = []
    for text in filter(None, texts):
        if is_link(text):
            names.append(re.split(r"[?#]", text.partition("://")[2])[0].rstrip("/").lower())
        elif re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{4,64}", text):
            names.append(text.upper())
    return list(dict.fromkeys(names))
