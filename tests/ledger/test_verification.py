import pytest
from sqlalchemy import text

from incident_memory import IncidentMemory
from incident_memory.errors import ConflictError
from incident_memory.ledger.chains import read_chains
from incident_memory.ledger.hashing import entry_digest, head_seal

OURS = "chain = (SELECT uid FROM incident WHERE id = 'INC-1')"
THEIRS = "chain = (SELECT uid FROM incident WHERE id = 'INC-2')"
COLUMNS = "at, kind, actor, agent, subject, payload, key_id, previous, digest, salt, text_digest"


def lived(memory):
    """Two incidents, each with the entries began, step, refusal, outcome, retraction, step."""
    runbook = memory.runbooks.add("Free the pool", "End idle sessions.").id
    for title in ("Checkout fails", "Mail is slow"):
        incident = memory.incidents.add(title).id
        memory.live.step(incident, "triage", {"severity": "SEV2", "note": "Zürich ☃"}, actor="ana")
        memory.live.step(incident, "resolve", actor="bot", agent=True)
        memory.runbooks.retract_outcome(memory.runbooks.record_outcome(runbook, incident, "failed", actor="ana").id)
        memory.live.step(incident, "page_oncall")
    return memory


@pytest.fixture(params=[None, "a key for this test"], ids=["sha256", "hmac"])
def key(request):
    return request.param


@pytest.fixture
def store(key):
    with IncidentMemory(ledger_key=key) as memory:
        yield lived(memory)


def tamper(memory, *statements):
    with memory._database.engine.begin() as connection:
        for statement in statements:
            connection.execute(text(statement))


def found(memory, **options):
    return [(each.incident_id, each.position, each.fault) for each in memory.ledger.verify(**options).problems]


def moved(old, new):
    return f"UPDATE ledger_entry SET position = {new} WHERE {OURS} AND position = {old}"


def removed(*positions):
    return f"DELETE FROM ledger_entry WHERE {OURS} AND position IN ({', '.join(map(str, positions))})"


def copied(position):
    ours = "(SELECT uid FROM incident WHERE id = 'INC-1')"
    theirs = f"SELECT {ours}, {position}, {COLUMNS} FROM ledger_entry WHERE {THEIRS} AND position = 3"
    return f"INSERT INTO ledger_entry (chain, position, {COLUMNS}) {theirs}"


def rewrite_without_the_key(memory, keep):
    """What someone who can write to the database, but has no key, can do: a flawless SHA-256 chain."""
    with memory._database.read() as session:
        (chain,) = read_chains(session, [memory.incidents.get("INC-1").uid])
    statements, previous = [removed(*range(keep + 1, 10))], chain.chain
    for entry in chain.entries[:keep]:
        digest = entry_digest(chain.chain, entry.model_copy(update={"previous": previous}), None)
        change = f"key_id = NULL, previous = '{previous}', digest = '{digest}'"
        statements.append(f"UPDATE ledger_entry SET {change} WHERE {OURS} AND position = {entry.position}")
        previous = digest
    seal = head_seal(chain.model_copy(update={"length": keep, "digest": previous}), None)
    head = f"key_id = NULL, length = {keep}, digest = '{previous}', seal = '{seal}'"
    tamper(memory, *statements, f"UPDATE ledger_head SET {head} WHERE {OURS}")


def test_everything_is_entered_with_its_actor_and_payload(store, key):
    ledger = store.ledger.of("INC-1")
    assert [(entry.kind, entry.actor, entry.agent) for entry in ledger.entries[1:5]] == [
        ("step", "ana", False),
        ("refusal", "bot", True),
        ("outcome", "ana", False),
        ("retraction", None, False),
    ]
    assert ledger.entries[1].details["payload"] == {"severity": "SEV2", "note": "Zürich ☃"}
    assert dict(store.ledger.verify()) == {"ok": True, "keyed": bool(key), "chains": 2, "entries": 12, "problems": []}


TAMPERINGS = {
    "payload": ([f"UPDATE ledger_entry SET payload = 'no JSON' WHERE {OURS} AND position = 2"], 2, "edited"),
    "text": ([f"UPDATE ledger_entry SET payload = replace(payload, 'SEV2', 'SEV4') WHERE {OURS}"], 2, "edited"),
    "salt": ([f"UPDATE ledger_entry SET salt = NULL WHERE {OURS} AND position = 2"], 2, "edited"),
    "text's digest": ([f"UPDATE ledger_entry SET text_digest = NULL WHERE {OURS} AND position = 2"], 2, "edited"),
    "actor": ([f"UPDATE ledger_entry SET actor = 'eve' WHERE {OURS} AND position IN (3, 4)"], 3, "edited"),
    "agent": ([f"UPDATE ledger_entry SET agent = false WHERE {OURS} AND position = 3"], 3, "edited"),
    "time of the last": ([f"UPDATE ledger_entry SET at = '2020' WHERE {OURS} AND position = 6"], 6, "edited"),
    "digest": ([f"UPDATE ledger_entry SET digest = 'x' WHERE {OURS} AND position = 3"], 3, "edited"),
    "first removed": ([removed(1)], 1, "missing"),
    "middle removed": ([removed(3)], 3, "missing"),
    "gap closed": ([removed(3), moved(4, 3), moved(5, 4), moved(6, 5)], 3, "missing"),
    "tail removed": ([removed(5, 6)], 5, "missing"),
    "all removed": ([removed(1, 2, 3, 4, 5, 6)], 1, "missing"),
    "head removed": ([f"DELETE FROM ledger_head WHERE {OURS}"], 7, "missing"),
    "swapped": ([moved(2, 9), moved(3, 2), moved(9, 3)], 2, "reordered"),
    "another chain's added": ([copied(7)], 7, "foreign"),
    "another chain's swapped in": ([removed(3), copied(3)], 3, "foreign"),
    "outcome changed": (["UPDATE outcome SET outcome = 'worked' WHERE id = 1"], 4, "disagrees"),
    "outcome moved": (["UPDATE outcome SET incident_id = 'INC-2' WHERE id = 1"], 4, "disagrees"),
    "retraction removed": (["DELETE FROM retraction WHERE outcome_id = 1"], 5, "disagrees"),
}


@pytest.mark.parametrize("name", TAMPERINGS)
def test_the_first_wrong_entry_is_named_and_a_later_entry_does_not_heal_it(store, name):
    statements, position, fault = TAMPERINGS[name]
    tamper(store, *statements)
    assert found(store) == found(store, incident="INC-1") == [("INC-1", position, fault)]
    store.incidents.delete("INC-1")
    assert not store.ledger.verify().ok


@pytest.mark.parametrize("table", ["outcome SET note", "retraction SET reason"])
def test_text_that_is_put_back_after_a_deletion_is_noticed(store, table):
    store.incidents.delete("INC-1")
    tamper(store, f"UPDATE {table} = 'Planted'")
    assert ("INC-1", "disagrees") in [(incident, fault) for incident, _, fault in found(store)]


def test_a_damaged_step_stops_the_procedure_with_a_message(store):
    tamper(store, *TAMPERINGS["payload"][0])
    with pytest.raises(ConflictError, match="ledger verify"):
        store.live.step("INC-1", "form_hypothesis")


def test_a_whole_chain_that_is_removed_is_missed(store):
    heads = store.ledger.heads().heads
    tamper(store, f"DELETE FROM ledger_entry WHERE {OURS}", f"DELETE FROM ledger_head WHERE {OURS}")
    assert set(found(store)) == {("INC-1", None, "missing"), (None, None, "missing")}
    assert ("INC-1", 1, "missing") in found(store, heads=heads)


def test_an_incident_removed_behind_the_ledgers_back_is_missed(store):
    tamper(store, "DELETE FROM incident WHERE id = 'INC-1'")
    assert ("INC-1", None, "disagrees") in found(store)


def test_exported_heads_catch_a_flawless_truncation_and_allow_growth(run, memory, tmp_path):
    lived(memory)
    (tmp_path / "heads.json").write_text(run("ledger", "heads").stdout, encoding="utf-16")
    memory.live.step("INC-2", "form_hypothesis")
    assert "verifies" in run("ledger", "verify", "--heads", tmp_path / "heads.json").stdout
    rewrite_without_the_key(memory, keep=5)
    run("ledger", "verify")
    assert "INC-1: entry 6 is missing" in run("ledger", "verify", "--heads", tmp_path / "heads.json", status=1).stdout
    (tmp_path / "heads.json").write_text("[]")
    assert (
        "is not what `ledger heads` prints"
        in run("ledger", "verify", "--heads", tmp_path / "heads.json", status=2).stderr
    )


def test_a_keyed_chain_cannot_be_downgraded():
    with IncidentMemory(ledger_key="k") as memory:
        rewrite_without_the_key(lived(memory), keep=5)
        memory.live.step("INC-1", "page_oncall")
        assert found(memory) == [("INC-1", 1, "unkeyed")]


@pytest.mark.parametrize("other", [None, "wrong"])
def test_a_keyed_store_is_neither_written_nor_passed_without_its_key(other):
    with IncidentMemory(ledger_key="k") as keyed, IncidentMemory(ledger_key=other) as memory:
        lived(keyed)
        assert {fault for *_, fault in found(memory)} == {"other_key"}
        fresh = memory.incidents.add("New")
        with pytest.raises(ConflictError, match="LEDGER_KEY"):
            memory.live.step(fresh.id, "triage", {"severity": "SEV1"})
        assert memory.incidents.get(fresh.id) == fresh
        assert keyed.ledger.verify().ok


def test_sealing_brings_sound_older_chains_under_a_new_key(run, memory, monkeypatch):
    tamper(lived(memory), *TAMPERINGS["actor"][0])
    monkeypatch.setenv("INCIDENT_MEMORY_LEDGER_KEY", "k")
    assert "ledger seal" in run("ledger", "verify", "INC-2", status=1).stdout
    assert run.json("ledger", "seal") == {"sealed": 1}
    assert "HMAC" in run("ledger", "show", "INC-2").stdout
    assert [each["fault"] for each in run.json("ledger", "verify", status=1)["problems"]] == ["edited"]


def test_merging_deleting_and_retracting_afterwards_all_verify(store):
    outcome = store.runbooks.record_outcome("RB-1", "INC-2", "worked")
    store.incidents.merge("INC-1", "INC-2", actor="ana")
    assert (found(store), store.ledger.verify("INC-1").chains, found(store, incident="INC-1")) == ([], 2, [])
    store.incidents.delete("INC-1", actor="ana")
    store.runbooks.retract_outcome(outcome.id)
    assert (found(store), store.ledger.verify().entries) == ([], 19)


def test_an_export_verifies_in_a_store_that_gives_it_other_ids(store, key, tmp_path):
    store.incidents.delete("INC-2")
    (tmp_path / "all.jsonl").write_text("\n".join(store.imports.export()))
    with IncidentMemory(tmp_path / "other.db", ledger_key=key) as other:
        lived(other).imports.paths(tmp_path / "all.jsonl")
        other.imports.paths(tmp_path / "all.jsonl")
        assert (found(other, heads=store.ledger.heads().heads), other.ledger.verify().chains) == ([], 4)
        assert other.live.step("INC-3", "form_hypothesis").state == "investigating"
        assert found(other) == []
