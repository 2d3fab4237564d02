import io
import json
import zipfile
from datetime import datetime

import openpyxl
import pytest

from incident_memory.errors import InvalidInputError

CLEAN = "id,title,service,started_at\nA-1,Café down,till,2026-02-03 07:15\nA-2,VPN drops,vpn,2026-02-25 19:00\n"
EXPECTED = [("A-2", "VPN drops", "vpn", "02-25 19:00"), ("A-1", "Café down", "till", "02-03 07:15")]


def stored(memory):
    return [
        (i.external_id, i.title, i.service, f"{i.started_at:%m-%d %H:%M}") for i in memory.incidents.list().incidents
    ]


def dated(first, second):
    return CLEAN.replace("2026-02-03 07:15", first).replace("2026-02-25 19:00", second).encode()


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Incidents of 2026"])
    book.active.append(["ID", "Summary", "System", "Date", "Start time"])
    for own_id, title, service, start in EXPECTED:
        at = datetime.fromisoformat(f"2026-{start}")
        book.active.append([own_id, title, service, at.date(), at.time()])
    book.save(saved)
    return saved.getvalue()


def zipped(**members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return saved.getvalue()


RECORDS = [{"Key": i, "Name": t, "service": {"name": s}, "createdAt": f"2026-{at}"} for i, t, s, at in EXPECTED]
SAVED = {
    "clean": CLEAN.encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": ("sep=;\n" + CLEAN.replace(",", ";")).encode("utf-8-sig"),
    "title and gaps": ("Our incidents\n\n" + CLEAN.replace("\n", "\n,,,\n")).encode(),
    "capitals": CLEAN.replace("id,title,service,started_at", "ID, Title ,SERVICE,Started At (UTC)").encode(),
    "day first": dated("03/02/2026 07:15", "25/02/2026 19:00"),
    "month first": dated("2/3/26 7:15 AM", "2/25/26 7:00 PM"),
    "month names": dated("3 Feb 2026 07:15", '"February 25, 2026 at 7pm"'),
    "epochs": dated("1770102900", "1772046000000"),
    "workbook": workbook(),
    "json": json.dumps({"data": RECORDS}, indent=2).encode(),
    "json lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "zip": zipped(history_csv=CLEAN),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved_and_whatever_its_name(memory, way):
    assert memory.imports.upload("history", SAVED[way]).skipped == []
    assert stored(memory) == EXPECTED


def test_a_file_whose_date_order_cannot_be_told_is_refused_until_the_user_says(memory):
    content = dated("03/02/2026 07:15", "04/02/2026 19:00")
    report = memory.imports.upload("history.csv", content)
    assert report.created == 0
    assert "--day-first" in report.skipped[0].reason
    memory.imports.upload("history.csv", content, day_first=False)
    assert stored(memory)[1][3] == "03-02 07:15"


def test_the_zone_is_applied_and_reported(memory):
    report = memory.imports.upload("history.csv", CLEAN.encode(), timezone="Europe/Berlin")
    assert stored(memory)[0][3] == "02-25 18:00"
    assert any("taken as Europe/Berlin" in warning for warning in report.warnings)


def test_unknown_headers_are_mapped(memory):
    content = CLEAN.replace("id,title,service,started_at", "id,Was,Wo,Wann").encode()
    assert "--map title=COLUMN" in memory.imports.upload("history.csv", content).skipped[0].reason
    memory.imports.upload("history.csv", content, columns={"title": "was", "service": "Wo", "start": "Wann"})
    assert stored(memory) == EXPECTED


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("A-3,Bad,x,13/13/2026", '"13/13/2026" is not a date'),
        ("A-3,,x,2026-01-01", "no title"),
        ("A-3,Split, by a comma,x,2026-01-01", "5 cells under 4 headers"),
        ("A-1,Another,x,2026-01-01", "is that of row 2"),
        ('A-3,"Never closed,x,2026-01-01', "quotation mark"),
    ],
)
def test_a_bad_row_is_named_and_stops_nothing(memory, row, reason):
    [skipped] = memory.imports.upload("history.csv", f"{CLEAN}{row}\n".encode()).skipped
    assert skipped.source == "history.csv, row 4"
    assert reason in skipped.reason
    assert stored(memory) == EXPECTED


def test_a_broken_json_line_is_named(memory):
    report = memory.imports.upload("history.jsonl", b'{"title": "One"}\n{"title": \n{"title": "Two"}\n')
    assert (report.created, [skipped.source for skipped in report.skipped]) == (2, ["history.jsonl, line 2"])


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("long.md", b"# Long\n" + b"word " * 500_000, "limit for a document is 2 MB"),
        ("deep.json", b"[" * 5_000 + b"]" * 5_000, "limit of 50 levels"),
        ("swollen.zip", zipped(a_txt=b"0" * 60_000_000), "unpacks to 60 MB"),
        ("nested.zip", zipped(a_zip=zipped(b_zip=zipped(c_csv=CLEAN))), "nested beyond"),
        ("cut.zip", zipped(a_csv=CLEAN)[:40], "cannot be read"),
    ],
    ids=range(5),
)
def test_what_is_past_a_limit_is_refused(memory, name, content, reason):
    assert reason in memory.imports.upload(name, content).skipped[0].reason


@pytest.mark.parametrize("options", [{"timezone": "Mars/Olympus"}, {"columns": {"colour": "id"}}])
def test_a_wrong_option_is_refused_before_anything_is_read(memory, options):
    with pytest.raises(InvalidInputError):
        memory.imports.upload("history.csv", CLEAN.encode(), **options)
