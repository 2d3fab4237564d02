"""A store of release 0.1.0 in which people edited, merged and deleted what they had imported."""

import shutil

import pytest
from fastapi.testclient import TestClient

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from tests.alerts.senders import eventually
from tests.release.stores import FIRST_RELEASE, exported_records, install_store, lost_records, released_records

EDITED = FIRST_RELEASE / "edited"
INCIDENTS = {f"INC-{number}" for number in (1, 2, 3, 5, 7, 9, 10, 12, 13, 14, 15)}
# Importing from another folder is a move, and may recognise a record by a newer digest.
# Its reading then brings the quotes for `basis`.
CHANGED_BY_IMPORTING = {"incident": {"source", "updated_at", "edit_log", "basis"}, "origin": {"said", "places"}}
OTHER_READING = {"cause": ["The long story"], "actions": ["Loose ends"]}


@pytest.fixture(params=["store", "export"])
def upgraded(request, run, tmp_path):
    """Name it before `memory` or `client`, which would make an empty store."""
    if request.param == "store":
        install_store(EDITED, tmp_path)
    else:
        assert run.json("import", EDITED / "export.jsonl")["skipped"] == []


@pytest.fixture
def history(tmp_path):
    return shutil.copytree(EDITED / "history", tmp_path / "history")


def by_path(memory, history):
    return [memory.imports.paths(history)]


def by_upload(memory, history):
    return [memory.imports.upload(file.name, file.read_bytes()) for file in sorted(history.rglob("*.*"))]


each_order = pytest.mark.parametrize(
    "ways", [(by_path, by_upload), (by_upload, by_path)], ids=["path first", "upload first"]
)


def import_twice(memory, history, ways):
    for way in ways * 2:
        reports = way(memory, history)
        assert [skipped for report in reports for skipped in report.skipped if skipped.failed] == []
        assert {incident.id for incident in memory.incidents.list().incidents} == INCIDENTS
        assert sum(report.updated + report.unchanged for report in reports) == 10
        assert sum(len(report.skipped) for report in reports) == 3


def assert_edits_stand(memory):
    checkout = memory.incidents.get("INC-1")
    assert checkout.title == "Checkout was down for a third of customers"
    assert [entry.text for entry in checkout.timeline].count("Support saw the first ticket") == 1
    items = [(item.text, item.owner, item.done) for item in checkout.action_items if "processor" not in item.text]
    assert sorted(items) == [
        ("Bound the pool's queue of waiters", "Ana", True),
        ("Document the rollback", "Ana", True),
        ("Move the pool to a sidecar", None, False),
        ("Page when the pool is 80% full", "Bo", False),
        ("Rehearse a rollback every quarter", "Chen", False),
    ]
    assert memory.incidents.get("INC-2").root_causes == ["Nobody owned the renewal."]
    assert memory.incidents.get("OPS-13").title == "Ledger refused writes in Zürich"
    assert memory.incidents.get("OPS-13").root_causes == ["The archive was read-only."]
    assert memory.incidents.get("INC-9").title == "Customers waited for their money"
    assert [item.done for item in memory.incidents.get("WEB-1").action_items] == [False, True]
    assert memory.incidents.get("INC-6").id == "INC-5"
    assert memory.ledger.verify().ok


def test_it_is_upgraded_with_nothing_lost(upgraded, memory, client):
    assert lost_records(released_records(EDITED), memory) == []
    assert {incident.id for incident in memory.incidents.list().incidents} == INCIDENTS
    assert_edits_stand(memory)
    for incident in ("OPS-11", "OPS-13"):
        assert "Edited by Bo." in client.get(f"/incidents/{incident}/postmortem").json()["markdown"]
    assert memory.live.state("INC-14").state == "engaged"
    assert memory.triage.latest("INC-14").incident.title == "Ledger replica lags"
    assert memory.search("no space left on device").runbooks[0].id == "RB-1"
    assert memory.incidents.add("The next one").id == "INC-16"


def test_its_ledger_goes_on_after_the_upgrade(upgraded, memory, run):
    memory.live.step("INC-14", "form_hypothesis", {"hypothesis": "A long query"})
    memory.runbooks.retract_outcome(1, reason="It was the restart")
    assert memory.live.state("INC-14").state == "investigating"
    assert run.json("ledger", "verify")["ok"]


def test_the_job_that_was_queued_is_done_after_the_upgrade(tmp_path):
    install_store(EDITED, tmp_path)
    with IncidentMemory() as memory:
        assert memory.triage.latest("INC-15") is None
        with TestClient(create_app(memory)):
            assert eventually(lambda: memory.triage.latest("INC-15")).incident.title == "No space left on device"


@each_order
def test_importing_its_files_again_only_improves_what_was_inferred(upgraded, memory, history, ways):
    released = released_records(EDITED)
    incidents = [record for record in exported_records(memory) if record["kind"] == "incident"]  # With newer fields.
    import_twice(memory, history, ways)
    for record in released + incidents:
        if record.get("id") == "INC-3":  # It has no cause section, and the sentence picker finds more.
            record["root_causes"].append("One malformed product made the indexer crash on every start.")
    lasting = [
        {name: value for name, value in record.items() if name not in CHANGED_BY_IMPORTING.get(record["kind"], ())}
        for record in released + incidents
    ]
    assert lost_records(lasting, memory) == []
    assert_edits_stand(memory)


def test_other_section_names_read_its_files_differently(history):
    with IncidentMemory(section_names=OTHER_READING) as memory:
        memory.imports.paths(history)
        (deleted,) = memory.incidents.list(title="Receipts").incidents
        assert deleted.root_causes == ["Two schedulers ran at once during a node upgrade."]


@each_order
def test_a_reader_that_reads_its_files_differently_reverts_no_edit_and_no_deletion(upgraded, history, ways):
    with IncidentMemory(section_names=OTHER_READING) as memory:
        import_twice(memory, history, ways)
        assert_edits_stand(memory)
