"""Listing imports, and taking one back."""

import pytest

FIRST = "id,title,date,fix,actions\nA,Disk full,2026-01-05,,Rotate the logs\nB,DNS down,2026-01-06,,\n"
SECOND = (
    "id,title,date,fix,actions\n"
    'A,Disk filled up,2026-01-04,Removed logs,"- Rotate the logs\n- Buy disks\n- Alert early"\n'
    "B,DNS down,2026-01-06,,\nC,Queue stuck,2026-01-07,,\n"
)


@pytest.fixture
def imported(run, tmp_path):
    def from_one_path(text, *flags):
        (tmp_path / "log.csv").write_text(text)
        return run.json("import", tmp_path / "log.csv", *flags)

    return from_one_path


def test_undo_removes_what_was_created_restores_what_was_changed_and_the_file_imports_again(run, memory, imported):
    imported(FIRST)
    before = memory.incidents.get("INC-1")
    assert imported(SECOND, "--dry-run")["import_id"] is None
    second = imported(SECOND)["import_id"]
    assert "1 removed, 1 restored, 0 kept" in run("imports", "undo", second).stdout
    assert memory.incidents.get("INC-1").model_copy(update={"updated_at": before.updated_at}) == before
    assert "INC-3" not in str(run.json("search", "Queue stuck")["matches"])
    listed = [(each["id"], each["created"], bool(each["undone_at"])) for each in run.json("imports", "list")]
    assert listed == [("IMP-2", 1, True), ("IMP-1", 2, False)]
    assert "undone already" in run("imports", "undo", second, status=2).stderr
    again = imported(SECOND)
    assert (again["created"], again["updated"], again["skipped"]) == (1, 1, [])


def test_what_a_person_entered_since_in_a_changed_incident_stays_and_is_named(client, memory, imported):
    imported(FIRST)
    imported(SECOND)
    items = [dict(item) | {"done": item.text == "Buy disks"} for item in memory.incidents.get("INC-1").action_items]
    memory.incidents.edit("INC-1", fix="Grew the volume", impact="No orders", action_items=items)
    assert client.post("/imports/IMP-2/undo").json()["kept"] == [
        {"id": "INC-1", "reason": "its fix, action_items changed since"}
    ]
    incident = memory.incidents.get("INC-1")
    assert (incident.title, incident.fix, incident.impact) == ("Disk full", "Grew the volume", "No orders")
    assert [item.text for item in incident.action_items] == ["Rotate the logs", "Buy disks"]


@pytest.mark.parametrize(
    "work",
    [
        lambda memory: memory.incidents.edit("INC-1", impact="No orders"),
        lambda memory: memory.postmortems.draft("INC-1"),
        lambda memory: memory.runbooks.record_outcome(memory.runbooks.add("Restart", "Do it.").id, "INC-1", "worked"),
        lambda memory: memory.incidents.merge(memory.incidents.add("Ours").id, "INC-1"),
    ],
)
def test_a_created_incident_that_was_worked_on_is_kept_and_not_doubled(memory, imported, work):
    imported(FIRST)
    work(memory)
    report = memory.imports.undo("IMP-1")
    assert (report.removed, [kept.id for kept in report.kept]) == (["INC-2"], ["INC-1"])
    assert imported(FIRST)["created"] == 1


def test_a_record_that_a_later_import_changed_waits_for_that_ones_undo(memory, imported):
    imported(FIRST)
    imported(SECOND)
    assert "IMP-2 changed it later" in memory.imports.undo("IMP-1").kept[0].reason
    memory.imports.undo("IMP-2")
    assert (memory.imports.undo("IMP-1").removed, memory.incidents.list().total) == (["INC-1"], 0)


def test_undoing_a_restoration_leaves_it_deleted(memory, imported):
    imported(FIRST)
    memory.incidents.delete("INC-1")
    memory.imports.undo(imported(FIRST, "--restore-deleted")["import_id"])
    assert "deleted here" in imported(FIRST)["skipped"][0]["reason"]


def test_runbooks_are_taken_back_too(run, memory):
    for step in ("Cordon", "Evict"):
        memory.imports.upload("drain.md", f"# Drain a node\n\n{step} it.".encode(), runbooks=True)
    assert "RB-1" in memory.search("Drain a node").model_dump_json()
    memory.imports.undo("IMP-2")
    assert "Cordon" in memory.runbooks.get("RB-1").body
    assert memory.imports.undo("IMP-1").removed == ["RB-1"]
    assert "RB-1" not in memory.search("Drain a node").model_dump_json()


def test_an_export_and_an_unknown_import_are_refused(client, memory):
    memory.imports.upload("export.jsonl", "\n".join(memory.imports.export()).encode())
    assert [client.post(f"/imports/{name}/undo").status_code for name in ("IMP-1", "IMP-9", "x")] == [409, 404, 404]
    assert [each["source"] for each in client.get("/imports").json()] == ["export.jsonl"]
