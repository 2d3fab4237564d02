import pytest

from incident_memory import IncidentMemory
from incident_memory.errors import ConflictError, NotFoundError
from incident_memory.model.base import MAX_TEXT


@pytest.fixture
def pair(memory):
    kept = memory.incidents.add(
        "Checkout is slow",
        description="Latency doubled.",
        service="checkout",
        severity="SEV3",
        error_signature="Timeout",
        external_id="OPS-1",
        source="pages.csv",
        started_at="2026-03-13T02:00Z",
        resolved_at="2026-03-13T03:00Z",
        root_causes=["A cold cache."],
        action_items=[{"text": "Warm the cache"}],
    )
    other = memory.incidents.add(
        "Payments fail",
        description="Cards were declined.",
        service="payments",
        severity="SEV1",
        error_signature="PoolExhausted",
        external_id="OPS-2",
        source="tickets.csv",
        started_at="2026-03-13T02:10Z",
        root_causes=["A full pool."],
        action_items=[{"text": "Size the pool"}],
    )
    return kept, other


def test_every_value_is_kept_or_noted_and_an_open_incident_stays_open(run, memory, pair):
    output = run("incident", "merge", "INC-1", "INC-2").stdout
    merged = memory.incidents.get("OPS-2")
    notes = " ".join(entry.text for entry in merged.timeline)
    assert (merged.id, merged.status, merged.root_causes) == ("INC-1", "open", ["A cold cache.", "A full pool."])
    for value in ("Payments fail", "SEV1", "payments", "PoolExhausted", "OPS-2", "tickets.csv", "02:10", "03:00"):
        assert value in notes
        assert value in output.partition("Kept in the timeline")[2]


def test_long_texts_are_not_cut(memory):
    one, other = (" ".join([word] * (MAX_TEXT // 7)) for word in ("first", "other"))
    memory.incidents.add("Disk full", description=one)
    memory.incidents.add("Disk full", description=other)
    merged = memory.incidents.merge("INC-1", "INC-2")
    assert merged.description == one
    assert other in [entry.text for entry in merged.timeline]


def test_the_preview_is_what_merging_several_makes_and_writes_nothing(client, memory, pair):
    memory.incidents.add("Carts are lost", started_at="2026-03-13T01:00Z", fix="Rolled back.")
    preview = client.get("/incidents/INC-1/merge", params={"absorbed": ["INC-2", "INC-3"]}).json()
    assert memory.incidents.list().total == 3
    merged = client.post("/incidents/INC-1/merge", json={"absorbed": ["INC-2", "INC-3"]}).json()
    assert merged | {"updated_at": None} == preview["result"] | {"updated_at": None}
    assert memory.incidents.list().total == 1


def test_undoing_gives_each_its_own_back_and_keeps_what_came_since(run, memory, pair):
    kept, other = pair
    runbook = memory.runbooks.add("Free the pool", "End idle sessions.")
    outcome = memory.runbooks.record_outcome(runbook.id, other.id, "worked")
    memory.postmortems.draft(other.id)
    memory.searches.mark(kept.id, incident_id=other.id, same=True)
    before = [line for line in memory.imports.export() if '"kind": "mark"' in line]
    memory.incidents.merge(kept.id, other.id)
    memory.runbooks.retract_outcome(outcome.id)
    memory.incidents.tick(kept.id, other.action_items[0].uid)
    memory.incidents.append(kept.id, root_causes=["A slow alert."], impact="Few orders.")
    run("incident", "unmerge", "INC-2")
    one, two = memory.incidents.get("INC-1"), memory.incidents.get("INC-2")
    since = {"root_causes": ["A cold cache.", "A slow alert."], "impact": "Few orders.", "updated_at": one.updated_at}
    assert one == kept.model_copy(update=since)
    assert two == other.model_copy(update={"action_items": [other.action_items[0].model_copy(update={"done": True})]})
    assert [len(memory.postmortems.versions(each.id)) for each in pair] == [0, 1]
    assert [each.incident_id for each in memory.runbooks.get(runbook.id).outcomes] == [other.id]
    assert [line for line in memory.imports.export() if '"kind": "mark"' in line] == before != []
    assert all(memory.ledger.of(each.id).verification.ok for each in pair)
    assert memory.ledger.verify().ok
    assert memory.search("Payments fail: PoolExhausted").matches[0].incident.id == other.id
    with pytest.raises(NotFoundError, match="no merge"):
        memory.incidents.unmerge("INC-2")


def test_merges_within_merges_are_undone_from_the_outside_also_in_another_store(memory, pair, new_store):
    memory.incidents.add("Carts are lost")
    memory.incidents.merge("INC-1", "INC-2")
    memory.incidents.merge("INC-3", "INC-1")
    with IncidentMemory(new_store()) as other:
        other.imports.upload("all.jsonl", "\n".join(memory.imports.export()).encode())
        with pytest.raises(ConflictError, match="came with INC-1"):
            other.incidents.unmerge("INC-2")
        assert [other.incidents.unmerge(each).id for each in ("INC-1", "INC-2")] == ["INC-1", "INC-2"]
        assert [other.incidents.get(each.id).as_input() for each in pair] == [each.as_input() for each in pair]
        assert other.ledger.verify().ok


def test_a_destructive_call_does_not_follow_a_merge(client, run, memory, pair):
    merged = memory.incidents.merge("INC-1", "INC-2")
    memory.incidents.add("Carts are lost")
    refused = [
        client.delete("/incidents/INC-2"),
        client.delete("/incidents/OPS-2"),
        client.patch("/incidents/INC-2", json={"root_causes": ["Only this."]}),
        client.post("/incidents/INC-3/merge", json={"absorbed": "INC-2"}),
    ]
    assert [each.status_code for each in refused] == [409] * 4
    assert "was merged into INC-1" in run("incident", "delete", "INC-2", "--yes", status=2).stderr
    with pytest.raises(ConflictError):
        memory.incidents.tick("INC-2", 1)
    assert memory.incidents.get("INC-1") == merged
    assert memory.incidents.append("INC-2", root_causes=["A third."]).id == "INC-1"


def test_deleting_the_kept_incident_removes_the_absorbed_ones_text(memory, pair):
    memory.incidents.merge("INC-1", "INC-2")
    memory.incidents.delete("INC-1")
    assert "Cards were declined" not in "".join(memory.imports.export())
