"""The records of a CSV, XLSX, JSON or JSON Lines file, each with the number that a person would look for."""

import ast
import csv
import json
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from incident_memory.errors import InvalidInputError
from incident_memory.model.bounds import MAX_VALUES, refuse_sprawling_json
from incident_memory.sources.files import MAX_LINE, MAX_WHOLE, MEGABYTE, SourceFile
from incident_memory.sources.records.columns import FIELDS, known_among
from incident_memory.sources.records.values import column_name, inside, is_blank, text

MAX_DEPTH = 50
MAX_FILE_VALUES = 5_000_000
MAX_SHEET_ROW = 4 * MEGABYTE
MAX_COLUMNS = 16_384
MAX_SHEET_ROWS = 1_048_576
"""Excel's own limit, as is that of the columns."""
HEADER_WITHIN = 30
_SEPARATORS = ",;\t|"
_GUARD = re.compile(r"^'(?=[=+@-])")
_UNREAD_PART = re.compile(r"^xl/(?:media/|drawings/|embeddings/|pivotCache/|calcChain|comments|vbaProject)")
_UNIT_ENDS = (b"row>", b"si>", b"xf ", b"Style ", b"definedName>", b"<hyperlink ", b"<mergeCell ")
_CHUNK = 2**18
_LONGEST_LITERAL = 200_000
_ENVELOPE = {"data", "included", "meta", "links", "event", "jsonapi"}
_LISTS = ("incidents", "data", "issues", "records", "result", "results", "items", "rows", "value")


class Row(NamedTuple):
    where: str
    pairs: Sequence[tuple[str, Any]] = ()
    fault: str | None = None
    sheet: str = ""
    """Its sheet's name, in a workbook that has several."""
    made_of: Sequence[Any] = ()
    """The raw rows, where several were joined in it."""


def separator_of(head: str, chosen: Collection[str]) -> tuple[str, int]:
    """The separator that gives a row with the most known headers, and how many those are."""
    lines = [line[:20_000] for line in head.splitlines() if line.strip()][:HEADER_WITHIN]
    scores = {
        mark: max(
            (
                (known_among(c, chosen), len(c))
                for line in lines
                for c in csv.reader([line], delimiter=mark, skipinitialspace=True)
            ),
            default=(0, 0),
        )
        for mark in _SEPARATORS
    }
    best = max(scores, key=lambda mark: scores[mark])
    return best, scores[best][0]


def csv_rows(file: SourceFile, chosen: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    separator = separator_of(file.head, chosen)[0]
    reader = csv.reader(_lines(file, separator), delimiter=separator, skipinitialspace=True, strict=True)
    return _under_header(_cells(reader), chosen, "")


def workbook_rows(file: SourceFile, chosen: Collection[str]) -> Iterator[Row]:
    """Every sheet that has known headers."""
    import openpyxl

    file.refuse_beyond(MAX_WHOLE, "workbook")
    with file.open() as stream, warnings.catch_warnings(action="ignore"):
        try:
            _refuse_if_swollen(stream)
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()
            tables = [s for s in sheets if _best_header(list(islice(_sheet_rows(s), HEADER_WITHIN)), chosen)[0] > 1]
            for sheet in tables or sheets[:1]:
                yield from _under_header(_sheet_rows(sheet), chosen, sheet.title * (len(sheets) > 1))
            for sheet in sheets:
                if sheet not in (tables or sheets[:1]) and any(map(any, islice(_sheet_rows(sheet), HEADER_WITHIN))):
                    yield Row("", fault="too few of its headers are known", sheet=sheet.title)
        except InvalidInputError:
            raise
        except (LookupError, ValueError, TypeError, SyntaxError) as error:
            raise InvalidInputError(f"it is not a workbook that can be read ({error}); save it as CSV") from None


def json_line_rows(file: SourceFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield from json_rows(parsed(line.lstrip("\ufeff"), whole=False), f"line {number}")
            except InvalidInputError as error:
                yield Row(f"line {number}", fault=str(error))


def json_rows(value: Any, where: str = "") -> Iterator[Row]:
    """One object, a list of them, or a reply that wraps such a list."""
    if isinstance(value, dict) and (keyed := _keyed(value)):
        for key, record in keyed:
            yield from json_rows(record, f'{where}{", " * bool(where)}record "{key[:60]}"')
    elif isinstance(value, dict) and len(value) > MAX_COLUMNS:
        yield Row(where, fault=f"it has {len(value):,} keys, and the limit is {MAX_COLUMNS:,}")
    elif isinstance(value, dict) and (listed := _listed(value)) is None:
        nested = [value[name].items() for name in ("fields", "attributes") if isinstance(value.get(name), dict)]
        yield Row(where, list(chain(value.items(), *nested)))
    elif isinstance(value, dict | list):
        for number, item in enumerate(listed if isinstance(value, dict) else value, 1):
            yield from json_rows(item, f"{where}{', ' * bool(where)}record {number}")
    else:
        yield Row(where, fault="it is not a JSON object")


def parsed(document: str, *, whole: bool = True, most_values: int | None = None) -> Any:
    """Real records take eight bytes a value or more, so a larger document may hold more of them."""
    most = most_values or min(max(MAX_VALUES, len(document) // 8), MAX_FILE_VALUES)
    refuse_sprawling_json(document.encode(errors="replace"), "it", most_depth=MAX_DEPTH, most_values=most)
    try:
        return json.loads(document, strict=False)
    except json.JSONDecodeError as error:
        at = f"line {error.lineno}, column {error.colno}" if whole else f"column {error.pos + 1}"
        raise InvalidInputError(f"it is not valid JSON: {error.msg.removesuffix(' at')} at {at}") from None
    except ValueError:
        raise InvalidInputError("it holds a number too long to read") from None


def _refuse_if_swollen(stream: IO[bytes]) -> None:
    """openpyxl holds a row whole, and all that is not a sheet, so these are measured as they unpack."""
    with zipfile.ZipFile(stream) as archive:
        read = [entry for entry in archive.infolist() if not _UNREAD_PART.search(entry.filename)]
        if sum(entry.file_size for entry in read if "worksheets/" not in entry.filename) > MAX_WHOLE:
            raise InvalidInputError(f"its texts unpack beyond the limit of {MAX_WHOLE // MEGABYTE} MB; save it as CSV")
        for entry in read:
            with archive.open(entry) as part:
                unbroken = 0
                while chunk := part.read(_CHUNK):
                    unbroken = 0 if any(end in chunk for end in _UNIT_ENDS) else unbroken + len(chunk)
                    if unbroken > MAX_SHEET_ROW:
                        raise InvalidInputError(f"a row is larger than the limit of {MAX_SHEET_ROW // MEGABYTE} MB")


def _keyed(value: dict[str, Any]) -> list[tuple[str, Any]]:
    """Records under their ids, or columns under their names as pandas writes them."""
    if len(value) < 2 or not all(isinstance(part, dict) for part in value.values()) or value.keys() <= _ENVELOPE:
        return []
    first = next(iter(value.values()))
    if known_among(value, ()) > 1 and first and all(part.keys() == first.keys() for part in value.values()):
        return [(key, {name: column[key] for name, column in value.items()}) for key in first]
    if known_among(value, ()) or sum(map(_is_record, value.values())) * 2 <= len(value):
        return []
    has_ids = "0" in value or any(column_name(name) in FIELDS["external_id"] for name in first)
    return [(key, record if has_ids else {"id": key} | record) for key, record in value.items()]


def _is_record(value: dict[str, Any]) -> bool:
    return known_among(value, ()) > 1 or any(column_name(name) in FIELDS["title"] for name in value)


def from_cell(cell: Any) -> Any:
    """A list or object that a script wrote into one cell, as JSON or as Python prints it."""
    if not isinstance(cell, str) or not re.match(r"""\[\s*(?:[{"']|\]$)|\{\s*["']""", cell):
        return cell
    with suppress(InvalidInputError):
        return parsed(cell)
    unreadable = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"):
        return parsed(json.dumps(ast.literal_eval(cell[:_LONGEST_LITERAL])))
    return cell


def _listed(value: dict[str, Any]) -> Any:
    """The records that an object only wraps, if it is not one itself."""
    if isinstance(value.get("incidents"), list):
        return value["incidents"]
    if any(column_name(name) in FIELDS["title"] and isinstance(part, str) for name, part in value.items()):
        return None
    lists = {
        name: part for name, part in value.items() if isinstance(part, list) and all(isinstance(i, dict) for i in part)
    }
    if isinstance(value.get("data"), dict) and value.keys() <= _ENVELOPE:
        return [value["data"]]
    if isinstance(found := inside(value, "attributes", "incidents"), list):
        return found
    grouped = [] if len(lists) < len(value) or lists.keys() & set(_LISTS) else list(chain(*lists.values()))
    if grouped and all(map(_is_record, grouped)):
        return grouped
    if len(value) == 1 and isinstance(only := next(iter(value.values())), dict):
        return [only]
    named = next((lists[name] for name in _LISTS if name in lists), None)
    return next(iter(lists.values())) if named is None and len(lists) == len(value) == 1 else named


def _sheet_rows(sheet: Any) -> Iterator[Sequence[Any]]:
    for number, cells in enumerate(sheet.values):
        if number == MAX_SHEET_ROWS:
            raise InvalidInputError(f"a sheet has more rows than the limit of {MAX_SHEET_ROWS:,}; save it as CSV")
        yield _narrow(cells)


def _narrow(cells: Sequence[Any]) -> Sequence[Any]:
    if len(cells) > MAX_COLUMNS:
        raise InvalidInputError(f"a row has {len(cells):,} cells, and the limit is {MAX_COLUMNS:,}")
    return cells


def _lines(file: SourceFile, separator: str) -> Iterator[str]:
    """A quoted cell may hold separators too, so this only spares the making of millions of cells."""
    for line in file.lines():
        if line.count(separator) > MAX_VALUES:
            raise InvalidInputError(f"a line has more separators than the limit of {MAX_VALUES:,}")
        yield line


def _cells(reader: Iterator[list[str]]) -> Iterator[Sequence[Any] | csv.Error]:
    while True:
        try:
            yield _narrow(next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            yield error


def _best_header(rows: Sequence[Sequence[Any] | csv.Error], chosen: Collection[str]) -> tuple[int, int]:
    scores = [0 if isinstance(row, csv.Error) else known_among([text(c) for c in row], chosen) for row in rows]
    widths = [0 if isinstance(row, csv.Error) else sum(not is_blank(cell) for cell in row) for row in rows]
    # A title such as "Outage" is a known header too, but stands alone in its row.
    at = max(range(len(rows)), key=lambda at: (scores[at], widths[at] > 1, -at), default=0)
    return (scores[at], at) if scores else (0, 0)


def _under_header(rows: Iterator[Sequence[Any] | csv.Error], chosen: Collection[str], sheet: str) -> Iterator[Row]:
    top = list(islice(rows, HEADER_WITHIN))
    known, at = _best_header(top, chosen)
    if not (known or (top and not sheet)) or isinstance(header_row := top[at], csv.Error):
        raise InvalidInputError("no row has headers that are known; name the columns, as in --map title=COLUMN")
    headers = [text(cell).strip() for cell in header_row]
    for number, cells in enumerate(chain(top[at + 1 :], rows), at + 2):
        where = f'sheet "{sheet}", ' * bool(sheet) + f"row {number}"
        if isinstance(cells, csv.Error):
            yield Row(where, fault=f"a quotation mark is unmatched ({cells}), and the rows it takes in were not read")
        elif not all(map(is_blank, cells[len(headers) :])) and isinstance(cells, list):
            yield Row(
                where, fault=f"it has {len(cells)} cells under {len(headers)} headers; quote the one that was split"
            )
        elif not _is_furniture(cells, headers):
            values: Iterable[Any] = chain(map(_unguarded, cells), [None] * len(headers))
            yield Row(where, [pair for pair in zip(headers, values, strict=False) if pair[0]], sheet=sheet)


def _unguarded(cell: Any) -> Any:
    """Exports put an apostrophe before what a spreadsheet would take for a formula."""
    return _GUARD.sub("", cell.strip()).replace("\r\n", "\n") if isinstance(cell, str) else cell


def _is_furniture(cells: Sequence[Any], headers: list[str]) -> bool:
    """An empty row, the header again, a rule, a comment or a total."""
    filled = [written for cell in cells if (written := text(cell).strip())]
    if not filled or filled == [header for header in headers if header]:
        return True
    if len(filled) == 1 and len(headers) > 1 and filled[0].startswith(("# ", "// ")):
        return True
    is_total = re.fullmatch(r"(?i)(?:grand |sub)?totals?:?", filled[0]) and not re.search(
        r"[^\W\d]", "".join(filled[1:])
    )
    return bool(is_total or re.fullmatch(r"[-:=` ]+", "".join(filled)))
