"""What happens when a source is imported again: as it was, changed, or from another place."""

import pytest

POSTMORTEM = """# Checkout down

Date: 2026-03-02
Service: checkout

## Root cause
The pool was too small.

## Action items
- Raise the pool size
- Alert on saturation
"""


@pytest.fixture
def file(tmp_path, memory):
    (tmp_path / "docs").mkdir()
    path = tmp_path / "docs" / "checkout.md"
    path.write_text(POSTMORTEM)
    memory.imports.paths(path.parent)
    return path


def counts(report):
    return report.created, report.updated, report.unchanged


def test_a_changed_file_updates_without_undoing_edits(memory, file):
    actions = [{"text": "Raise the pool size", "done": True}, {"text": "Added here"}]
    memory.incidents.edit("INC-1", title="Checkout pool", severity="SEV1", action_items=actions)
    file.write_text(POSTMORTEM.replace("too small", "leaking").replace("down", "broken") + "- Load test\n")
    report = memory.imports.paths(file)
    incident = memory.incidents.get("INC-1")
    assert counts(report) == (0, 1, 0)
    assert (incident.title, incident.severity, incident.root_causes) == (
        "Checkout pool",
        "SEV1",
        ["The pool was leaking."],
    )
    done = {action.text: action.done for action in incident.action_items}
    assert done == {"Raise the pool size": True, "Added here": False, "Load test": False}
    assert any("title changed both there and here" in warning for warning in report.warnings)


def test_a_field_that_the_source_drops_is_not_blanked(memory, file):
    file.write_text(POSTMORTEM.replace("Service: checkout\n", ""))
    memory.imports.paths(file)
    assert memory.incidents.get("INC-1").service == "checkout"


@pytest.mark.parametrize(("name", "addition"), [("checkout.md", ""), ("other.md", ""), ("other.md", "- One more\n")])
def test_a_moved_file_stays_one_incident_and_points_to_its_new_place(memory, file, name, addition):
    moved = file.parent.rename(file.parent.with_name("moved"))
    (moved / file.name).rename(moved / name).write_text(POSTMORTEM + addition)
    assert counts(memory.imports.paths(moved)) == (0, 1, 0)
    assert memory.incidents.get("INC-1").source == str(moved / name)


def test_a_recurrence_written_from_a_copy_is_another_incident(memory, file):
    file.with_name("again.md").write_text(POSTMORTEM.replace("2026-03-02", "2026-04-09"))
    assert counts(memory.imports.paths(file.with_name("again.md"))) == (1, 0, 0)


def test_an_incident_deleted_here_does_not_come_back(memory, file):
    memory.incidents.delete("INC-1")
    assert (
        memory.imports.paths(file).skipped[0].reason
        == "its incident was deleted here; --restore-deleted brings it back"
    )
    assert "pool" not in "".join(memory.imports.export())


def test_two_teams_rows_with_one_id_are_two_incidents_but_a_newer_export_is_not(memory):
    memory.imports.upload("ours.csv", b"id,title,date,status\n1,Disk full,2026-01-05,open")
    assert counts(memory.imports.upload("theirs.csv", b"id,title,date\n1,DNS down,2026-02-07")) == (1, 0, 0)
    assert counts(memory.imports.upload("new.csv", b"id,title,date,status\n1,Disk filled,2026-01-05,done")) == (0, 1, 0)
    assert counts(memory.imports.upload("ours.csv", b"id,title,date,status\n1,Disk full,2026-01-05,open")) == (0, 0, 1)
    assert memory.incidents.get("INC-1").status == "resolved"


def test_rows_without_ids_are_found_again_in_any_order(memory):
    rows = ["Disk ful,2026-01-05 10:00", "DNS down,2026-01-05 10:00"]
    memory.imports.upload("log.csv", "\n".join(["title,start", *rows]).encode())
    again = "\n".join(["title,start", "Queue stuck,2026-01-05 10:00", rows[1], rows[0].replace("ful", "full")])
    assert counts(memory.imports.upload("log.csv", again.encode())) == (1, 1, 1)


def test_a_dry_run_reports_and_writes_nothing(memory, file):
    file.with_name("dns.md").write_text("# DNS down\n\nNo names resolved. Set API_TOKEN=a1b2c3d4e5f6.")
    before = list(memory.imports.export())
    rehearsed = memory.imports.paths(file.parent, dry_run=True)
    assert list(memory.imports.export()) == before
    assert rehearsed.model_copy(update={"dry_run": False, "import_id": "IMP-2", "preview": []}) == memory.imports.paths(
        file.parent
    )
    assert (rehearsed.secrets_masked, rehearsed.missing_dates.count, rehearsed.missing_causes.count) == (1, 1, 1)
    assert "a1b2c3" not in "".join(memory.imports.export())


def test_an_interrupted_import_keeps_its_batches_and_goes_on(memory, tmp_path):
    (tmp_path / "many.csv").write_text("id,title\n" + "".join(f"{n},Alert {n}\n" for n in range(700)))

    def interrupt(*_):
        if memory.incidents.list().total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.imports.paths(tmp_path / "many.csv", progress=interrupt)
    assert counts(memory.imports.paths(tmp_path / "many.csv")) == (200, 0, 500)


def test_an_edited_and_moved_runbook_keeps_its_rating(memory, tmp_path):
    for service in ("redis", "queue"):
        (tmp_path / "books" / service).mkdir(parents=True)
        (tmp_path / "books" / service / "README.md").write_text(f"# Restart\n\nRestart <pod> of {service}.")
    memory.imports.runbooks(tmp_path / "books")
    memory.runbooks.record_outcome("RB-2", memory.incidents.add("Redis down").id, "worked")
    moved = (tmp_path / "books").rename(tmp_path / "moved")
    (moved / "redis" / "README.md").write_text("# Restart\n\nFail over first.")
    assert counts(memory.imports.runbooks(moved)) == (0, 2, 0)
    runbook = memory.runbooks.get("RB-2")
    assert (runbook.worked, runbook.body) == (1, "# Restart\n\nFail over first.")
    assert counts(memory.imports.runbooks(moved)) == (0, 0, 2)


@pytest.mark.parametrize("table", ["title,start\nDisk full,{0}", "id,title,start,updated\n7,Disk full,{0},{0}"])
def test_reading_again_in_the_right_zone_corrects_the_times(memory, table):
    content = table.format("2026-01-05 10:00").encode()
    memory.imports.upload("log.csv", content)
    assert counts(memory.imports.upload("log.csv", content, timezone="Europe/Berlin")) == (0, 1, 0)
    assert memory.incidents.get("INC-1").started_at.hour == 9


def test_a_typo_fixed_in_the_file_neither_returns_a_rejected_cause_nor_doubles_an_item(run, client, memory, file):
    client.patch("/incidents/INC-1", json={"root_causes": ["A connection leak"]})
    first, second = memory.incidents.get("INC-1").action_items
    client.patch("/incidents/INC-1", json={"action_items": [{"text": first.text, "done": True}, {"text": second.text}]})
    file.write_text(POSTMORTEM.replace("too small", "far too small").replace("pool size", "pool's size"))
    assert "root_causes changed both there and here" in run("import", file).stderr
    incident = memory.incidents.get("INC-1")
    assert incident.root_causes == ["A connection leak"]
    assert [(item.uid, item.text, item.done) for item in incident.action_items] == [
        (first.uid, "Raise the pool's size", True),
        (second.uid, "Alert on saturation", False),
    ]
