"""A Notion database's export holds each incident twice, as a row and as a page. Neither has the other's id."""

from incident_memory.documents.conversion import notion
from incident_memory.documents.conversion.markup import converted


def row_name(title: str, start: str) -> str:
    """Titles recur, so the date is part of it."""
    return f"notion:{title}:{start.lstrip('@').partition('→')[0].strip()}".casefold()


def row_names(document: str, name: str, title: str) -> list[str]:
    """Those that the row of this page may have."""
    if not notion.is_exported(name):
        return []
    page = converted(document, name)
    return [row_name(title, start) for start in ("", *notion.dates_of(page.text if page else document))]
