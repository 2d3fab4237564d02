"""Deleting an incident leaves its words in no table and no file."""

import json
import re

import pytest

from incident_memory import IncidentMemory
from incident_memory.incidents.quotes import MARK
from incident_memory.jobs.queue import enqueue
from incident_memory.model.base import utc_now
from incident_memory.model.jobs import JobKind
from incident_memory.model.search import SavedSearch
from tests.release.stores import stored_text

ALERT = "Checkout returns 502 because the connection pool of the payments database is exhausted"


def left(memory):
    return set(re.findall(r"zq[a-z]{3,}", stored_text(memory)))


@pytest.fixture(params=[None, "a key for this test"], ids=["sha256", "hmac"])
def memory(request, monkeypatch):
    if request.param:
        monkeypatch.setenv("INCIDENT_MEMORY_LEDGER_KEY", request.param)
    with IncidentMemory() as opened:
        yield opened


@pytest.fixture(autouse=True)
def history(memory, happened):
    """INC-1 has a word of its own in every field, INC-2 was merged into it, and INC-3 repeats it."""
    texts = {name: f"The zq{name.replace('_', '')} here" for name in ("impact", "fix", "source", "error_signature")}
    lists = {name: [{"text": f"Raise the zq{name[:4]} limit"}] for name in ("timeline", "action_items", "chat", "logs")}
    fields = {"root_causes": ["A zqcause leaked connections"], "labels": ["zqlabel"], "service": "checkout"}
    happened(f"{ALERT} zqtitle", 30, description=f"{ALERT} zqdescription", **texts, **lists, **fields)
    memory.incidents.add("A zqmerged page")
    happened(ALERT, 2, description=ALERT, service="checkout")
    runbook = memory.runbooks.add("Free the pool", "End idle sessions.").id
    for incident in ("INC-1", "INC-2"):
        memory.live.step(incident, "triage", {"severity": "SEV2", "note": "zqstep"})
        memory.live.step(incident, "zqevent", {"zqname": "zqrefused"})
        memory.live.step(incident, "mitigate", {"mitigation": "zqmitigation"}, override="zqoverride")
        slip = memory.runbooks.record_outcome(runbook, incident, "worked", note="zqslip")
        memory.runbooks.retract_outcome(slip.id, reason="zqreason")
        memory.runbooks.record_outcome(runbook, incident, "failed", note="zqnote")
    memory.searches.prepare()
    memory.incidents.merge("INC-1", "INC-2")
    memory.searches.mark("INC-1", True, incident_id="INC-3")
    memory.searches.mark("INC-3", True, incident_id="INC-1")
    memory.searches.mark("INC-3", True, text=f"{ALERT} zqtitle")
    memory.searches.save(SavedSearch(f"{ALERT} zqtitle", "", ""))
    with memory._database.write() as session:
        enqueue(session, JobKind.SLASH_REPLY, "late", {"text": "outcome RB-1 inc-2 failed zqjob"}, utc_now())
    for incident in ("INC-1", "INC-3"):
        memory.triage.run(incident)
        memory.postmortems.draft(incident)


def test_nothing_of_it_is_left_and_the_ledger_verifies_against_earlier_heads(memory, run):
    run("search", "zqtitle")
    heads, rating = memory.ledger.heads().heads, memory.runbooks.get("RB-1").rating
    assert "zqcause" in memory.postmortems.get("INC-3").markdown
    assert "zqcause" in memory.triage.latest("INC-3").model_dump_json()
    assert run("incident", "delete", "INC-1", "--yes").stderr == ""
    assert left(memory) == set()
    assert memory.ledger.verify(heads=heads).ok
    assert memory.runbooks.get("RB-1").rating == pytest.approx(rating, abs=0.01)
    assert memory.triage.latest("INC-3").precedents == []
    assert list(memory.settings.cache_dir.glob("incidents-*.npz"))
    assert [match["incident"]["id"] for match in run.json("search", ALERT)["matches"]] == ["INC-3"]


def test_a_persons_draft_loses_only_what_it_quoted(memory):
    draft = memory.postmortems.get("INC-3")
    edited = draft.markdown.replace("leaked connections.", "leaked connections. We never fixed that.")
    edited += "\nAs in INC-1, a zqcause leaked connections, and Bo noticed first. INC-12 is another matter.\n"
    memory.postmortems.edit("INC-3", edited, base_version=draft.version)
    memory.incidents.edit("INC-1", title="Renamed since")
    memory.incidents.delete("INC-1")
    now = memory.postmortems.get("INC-3").markdown
    assert "zq" not in now
    assert f"- {MARK} We never fixed that.\n" in now
    assert f"As in INC-1, {MARK}, and Bo noticed first. INC-12 is another matter." in now
    assert now.partition("## Precedents")[0] == edited.partition("## Precedents")[0]


def test_an_older_export_brings_none_of_it_back(memory):
    exported = "\n".join(memory.imports.export()).encode()
    memory.incidents.delete("INC-1")
    memory.imports.upload("older.jsonl", exported)
    kept = [json.loads(line) for line in memory.imports.export()]
    assert "zq" not in json.dumps([each for each in kept if each["kind"] != "mark"])
    assert memory.ledger.verify().ok


def test_a_store_that_follows_by_exports_still_verifies(memory, new_store):
    with IncidentMemory(new_store()) as other:
        other.imports.upload("before.jsonl", "\n".join(memory.imports.export()).encode())
        memory.incidents.delete("INC-1")
        other.imports.upload("after.jsonl", "\n".join(memory.imports.export()).encode())
        assert other.ledger.verify().problems == []
