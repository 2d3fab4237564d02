"""A source keeps the zone and the date order that it was imported with."""

import json

import pytest

from incident_memory import IncidentMemory

TABLE = "id,title,started_at\nOPS-1,Disk full,2026-03-02 14:00\n"
DOCUMENT = "# Disk full\n\nStart: 2026-03-02 14:00\n\n## Root cause\n\nThe logs were never rotated.\n"
each_source = pytest.mark.parametrize(
    ("name", "text"), [("log.csv", TABLE), ("disk.md", DOCUMENT)], ids=["table", "document"]
)


def starts(run):
    return [each["started_at"][5:16] for each in run.json("incident", "list")["incidents"]]


def written(path, text):
    path.write_text(text)
    return path


@each_source
def test_it_is_read_in_the_setting_and_keeps_that_zone_until_another_is_named(run, tmp_path, monkeypatch, name, text):
    monkeypatch.setenv("INCIDENT_MEMORY_TIMEZONE", "Asia/Tokyo")
    file = written(tmp_path / name, text)
    assert "taken as Asia/Tokyo" in str(run.json("import", file)["warnings"])
    monkeypatch.setenv("INCIDENT_MEMORY_TIMEZONE", "America/Los_Angeles")
    assert run.json("import", file)["unchanged"] == 1
    run("import", written(file, text.replace("14:00", "14:10")))
    assert starts(run) == ["03-02T05:10"]
    run("import", file, "--timezone", "Europe/Berlin")
    run("import", file.rename(tmp_path / f"moved-{name}"))
    assert starts(run) == ["03-02T13:10"]


def test_an_upload_keeps_its_zone_and_date_order_and_another_teams_does_not_get_them(run, memory):
    table = TABLE.replace("2026-03-02", "03/02/2026")
    memory.imports.upload("export.csv", table.encode(), timezone="Asia/Tokyo", day_first=True)
    memory.imports.upload("export (2).csv", f"{table}OPS-2,Queue stuck,04/02/2026 14:00\n".encode())
    memory.imports.upload("export.csv", TABLE.replace("Disk full", "DNS down").encode())
    assert starts(run) == ["03-02T14:00", "02-04T05:00", "02-03T05:00"]


def test_the_next_export_at_one_path_keeps_the_zone_with_no_row_in_common(run, tmp_path):
    run("import", written(tmp_path / "log.csv", TABLE), "--timezone", "Asia/Tokyo")
    run("import", written(tmp_path / "log.csv", "id,title,started_at\nOPS-2,Queue stuck,2026-04-02 14:00\n"))
    assert starts(run) == ["04-02T05:00", "03-02T05:00"]


@each_source
@pytest.mark.parametrize(("zone", "start"), [("UTC", "03-02T14:00"), ("Asia/Tokyo", "03-02T05:00")])
def test_a_record_whose_zone_was_not_remembered_is_not_shifted_unasked(
    run, new_store, tmp_path, monkeypatch, name, text, zone, start
):
    file = written(tmp_path / name, text)
    with IncidentMemory(new_store()) as earlier:
        earlier.imports.paths(file, timezone=zone)
        lines = [line for line in map(json.loads, earlier.imports.export()) if line["kind"] != "state"]
    forgetful = ({key: value for key, value in line.items() if key != "timezone"} for line in lines)
    run("import", written(tmp_path / "old.jsonl", "\n".join(map(json.dumps, forgetful))))
    monkeypatch.setenv("INCIDENT_MEMORY_TIMEZONE", "America/Los_Angeles")
    report = run.json("import", written(file, text.replace("Disk full", "Disk was full")))
    assert starts(run) == [start]
    assert ("not remembered" in str(report["warnings"])) == (zone != "UTC")
    run("import", file, "--timezone", "Europe/Berlin")
    assert starts(run) == ["03-02T13:00"]
