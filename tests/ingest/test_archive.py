import json
from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time
from sqlmodel import SQLModel

from incident_memory import IncidentMemory
from incident_memory.ingest.archive.tables import CARRIED, CARRIED_WITHIN, LEFT_OUT


@pytest.fixture
def lines(tmp_path):
    """The export of another store, which has something of every kind."""
    with IncidentMemory(tmp_path / "other.db") as other:
        other.imports.upload("history.csv", "id,title\nA,Café \u2028 down\nB,Twin\nC,Mistake\nD,Disk full".encode())
        runbook = other.runbooks.add("Restart", "Restart it.")
        other.runbooks.record_outcome(runbook.id, "INC-2", "worked", idempotency_key="once")
        other.runbooks.retract_outcome(other.runbooks.record_outcome(runbook.id, "INC-3", "failed").id, reason="Oops")
        other.searches.mark("INC-1", True, incident_id="INC-4")
        other.postmortems.draft("INC-4")
        other.incidents.merge("INC-1", "INC-2")
        other.incidents.delete("INC-3")
        return list(other.imports.export())


def restore(memory, lines, **options):
    return memory.imports.upload("export.jsonl", "\n".join(lines).encode(), **options)


def test_every_table_is_carried_or_left_out_on_purpose():
    assert sorted(SQLModel.metadata.tables) == sorted([*CARRIED, *CARRIED_WITHIN, *LEFT_OUT])


def test_an_empty_store_becomes_the_same_store(memory, lines):
    assert {"tombstone", "retraction", "mark", "draft", "origin", "ledger"} < {
        json.loads(line)["kind"] for line in lines
    }
    assert restore(memory, lines).skipped == []
    assert sorted(memory.imports.export()) == sorted(lines)
    assert memory.ledger.verify().ok
    assert (memory.incidents.get("INC-2").id, memory.incidents.add("Next").id) == ("INC-1", "INC-5")


def test_a_repeat_changes_nothing_and_keeps_a_later_edit(memory, lines):
    restore(memory, lines)
    memory.incidents.edit("INC-1", title="Edited here")
    before = list(memory.imports.export())
    report = restore(memory, lines)
    assert (report.created, report.updated, report.unchanged, report.skipped) == (0, 0, 3, [])
    assert list(memory.imports.export()) == before


def test_references_follow_ids_that_were_taken(memory, lines):
    ours = [memory.incidents.add(f"Ours {number}") for number in range(3)]
    memory.runbooks.record_outcome(memory.runbooks.add("Ours", "Text").id, "INC-1", "failed", idempotency_key="once")
    assert restore(memory, lines).skipped == []
    worked, failed = memory.runbooks.get("Restart").outcomes
    assert memory.incidents.get(worked.incident_id).external_id == "A"
    assert (worked.retraction, bool(failed.retraction)) == (None, True)
    assert [memory.incidents.get(incident.id) for incident in ours] == ours
    assert memory.ledger.verify().ok
    assert restore(memory, lines).created == 0


def test_what_was_deleted_here_stays_deleted(memory, lines):
    restore(memory, lines)
    memory.incidents.delete("INC-4")
    assert restore(memory, lines).created == 0
    assert memory.ledger.verify().ok


def test_a_dry_run_writes_nothing(memory, lines):
    before = list(memory.imports.export())
    report = restore(memory, lines, dry_run=True)
    assert (report.created, report.skipped, list(memory.imports.export())) == (3, [], before)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"kind": "incident", "ti', "not valid JSON"),
        ('{"kind": "spaceship"}', "is not one of"),
        ('{"kind": "retraction", "outcome_id": 1, "at": "soon"}', "at: 'soon' is not a time"),
        ('{"kind": "retraction", "outcome_id": 9, "at": "2026-01-01"}', "no line before it gives the outcome 9"),
    ],
)
def test_a_broken_line_is_named_and_the_rest_comes_in(memory, lines, line, reason):
    report = restore(memory, [lines[0], line, *lines[1:]])
    assert (report.created, [skipped.source for skipped in report.skipped]) == (3, ["export.jsonl, line 2"])
    assert reason in report.skipped[0].reason


def test_a_newer_format_is_refused_whole(memory, lines):
    report = restore(memory, ['{"kind": "archive", "format": 99}', *lines[1:]])
    assert report.created == 0
    assert "upgrade" in report.skipped[0].reason


def test_an_export_cut_at_any_lines_end_fails_and_the_whole_one_completes_it(run, memory, lines):
    for kept in (1, 2, len(lines) // 2, len(lines) - 1):
        assert "cut short" in run("import", "-", stdin="\n".join(lines[:kept]) + "\n", status=1).stdout
    assert "cut short" in run("import", "-", stdin="\n".join([*lines[:2], *lines]), status=1).stdout
    assert "is empty" in run("import", "-", stdin="", status=2).stderr
    assert sorted(memory.imports.export()) == sorted(lines)


@pytest.mark.parametrize("kinds", [{"incident"}, {"archive", "incident"}])
def test_an_export_that_is_filtered_by_lines_is_not_taken_for_cut(memory, lines, kinds):
    report = restore(memory, [line for line in lines if json.loads(line)["kind"] in kinds])
    assert (report.created, report.skipped) == (2, [])


def test_a_cut_in_the_first_format_is_pointed_out_though_it_has_no_end_mark(memory, lines):
    old = ['{"kind": "archive", "format": 1}', *lines[1:-1]]
    assert "cut short" in str(restore(memory, old[:3]).warnings)
    assert "cut short" not in str(restore(memory, old))


def test_another_stores_export_brings_its_edits_keeps_ours_and_names_a_clash(run, memory, lines, tmp_path):
    restore(memory, lines)
    memory.incidents.edit("INC-4", fix="Ours", impact="No orders", action_items=[{"text": "Rotate the logs"}])
    with IncidentMemory(tmp_path / "other.db") as other:
        other.incidents.edit("INC-4", fix="Theirs", service="shop", action_items=[{"text": "Buy disks"}])
    exported = run("export", "--db", tmp_path / "other.db").stdout
    warned = run("import", "-", stdin=exported).stderr
    incident = memory.incidents.get("INC-4")
    assert (incident.fix, incident.impact, incident.service) == ("Ours", "No orders", "shop")
    assert [item.text for item in incident.action_items] == ["Rotate the logs", "Buy disks"]
    assert "fix" in warned.partition("changed both there and here")[0].rpartition("INC-4")[2]
    assert run.json("import", "-", stdin=exported)["updated"] == 0


def test_an_older_export_does_not_revert_an_edit_made_with_the_clock_set_back(run, memory):
    memory.incidents.edit(memory.incidents.add("Disk full").id, fix="Restarted")
    older = run("export").stdout
    with freeze_time(datetime.now(UTC) - timedelta(minutes=10)):
        memory.incidents.edit("INC-1", fix="Removed old logs")
    assert run.json("import", "-", stdin=older)["unchanged"] == 1
    assert memory.incidents.get("INC-1").fix == "Removed old logs"
