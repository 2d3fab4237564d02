"""What release 0.1.0 stored with secrets in it: none leaves, and `scrub` and importing leave none in the store."""

import json
import os
from pathlib import Path

import pytest
from sqlalchemy import create_engine, text

from incident_memory import IncidentMemory
from incident_memory.store.engines import url_of
from tests.release.stores import FAKE_SECRET, FIRST_RELEASE, install_store, stored_text

EDITED = FIRST_RELEASE / "edited"
LEAK = "Log in with password=fake-planted-0000 first"
KEY = "a key for this test"


def execute(*statements):
    engine = create_engine(url_of(os.environ["INCIDENT_MEMORY_DB"]))
    with engine.begin() as connection:
        for statement in statements:
            connection.execute(text(statement))
    engine.dispose()


@pytest.fixture
def old(tmp_path):
    """Name it before `memory` or `client`, which would make an empty store."""
    install_store(EDITED, tmp_path)
    execute(
        f"UPDATE incident SET title = title || ' {LEAK}', fix = '{LEAK}', root_causes = '[\"{LEAK}\"]'",
        f"UPDATE runbook SET title = '{LEAK}', body = body || ' {LEAK}'",
        f"UPDATE draft SET markdown = markdown || '{LEAK}'",
        f"UPDATE mark SET text = '{LEAK}'",
    )
    IncidentMemory().close()
    execute(f"UPDATE action_item SET text = text || ' {LEAK}'")


PATHS = """/incidents /incidents/INC-14 /incidents/INC-1 /incidents/OPS-13/postmortem /runbooks /runbooks/RB-1
/review?days=3650"""


@pytest.mark.parametrize("face", ["/api/v1", ""])
def test_no_page_or_route_shows_a_stored_secret(old, client, face):
    for path in PATHS.split():
        shown = client.get(f"http://127.0.0.1{face}{path}")
        assert "[secret]" in shown.text, path
        assert not FAKE_SECRET.search(shown.text), path
        assert "X-Secrets-Masked" not in shown.headers


def test_no_command_shows_a_stored_secret(old, run):
    search = ("search", "no space left on device")
    commands = [search, ("triage", "INC-15"), ("ledger", "show", "INC-14"), ("postmortem", "draft", "INC-14")]
    for shown in [run("export"), run("runbook", "show", "RB-1"), *(run(*each, "--json") for each in commands)]:
        assert "[secret]" in shown.stdout
        assert not FAKE_SECRET.search(shown.output)
    assert run.json("ledger", "verify")["ok"]
    assert run("token", "create", "bo").stdout.startswith("im_")


def test_saving_what_was_shown_is_no_edit(old, memory):
    seen, draft = memory.incidents.get("INC-14"), memory.postmortems.get("OPS-11")
    assert memory.incidents.edit_as_seen(seen, title=seen.title, description=seen.description) == seen
    assert memory.postmortems.edit("OPS-11", draft.markdown, base_version=draft.version).version == draft.version


def test_its_export_is_masked_and_verifies_elsewhere(old, run, new_store):
    exported, other = run("export").stdout, new_store()
    assert exported == run("export").stdout
    assert run.json("import", "-", "--db", other, stdin=exported)["skipped"] == []
    assert run.json("ledger", "verify", "--db", other)["ok"]


def test_a_dry_run_names_what_scrubbing_then_masks(old, run, memory):
    rehearsed = run.json("scrub", "--dry-run")
    assert "fake-step-0000" in stored_text(memory)
    report = run.json("scrub")
    assert (report["masked"], report["secrets"]) == (rehearsed["masked"], 4)
    assert {"table": "outcome", "record": "INC-7", "columns": ["note"]} in report["masked"]
    assert "No secrets" in run("scrub").stdout


@pytest.mark.parametrize("key", [None, KEY])
def test_scrubbing_leaves_no_secret_in_any_table_or_file(old, run, monkeypatch, tmp_path, key):
    if key:
        monkeypatch.setenv("INCIDENT_MEMORY_LEDGER_KEY", key)
        run("ledger", "seal")
    (tmp_path / "heads.json").write_text(run("ledger", "heads").stdout)
    run("index")
    assert "incident-memory scrub" in run("doctor").stdout
    with IncidentMemory() as memory:
        before = memory.incidents.get("INC-14")
        told = run("scrub").stderr
        assert not FAKE_SECRET.search(stored_text(memory))
        assert list(memory.settings.cache_dir.glob("*.npz")) == []
        assert memory.incidents.get("INC-14") == before
        assert memory.live.state("INC-14").state == "engaged"
    assert "Renew any saved heads" in told
    assert "://" in os.environ["INCIDENT_MEMORY_DB"] or "memory.db.schema-0001.bak" in told
    assert "secrets were masked" in run("ledger", "show", "INC-14").stdout
    assert "renew the heads" in run("ledger", "verify", "--heads", tmp_path / "heads.json", status=1).stdout
    assert run.json("ledger", "verify")["ok"]
    assert "incident-memory scrub" not in run("doctor").stdout


def test_a_broken_chain_is_left_and_named(old, run):
    execute("UPDATE ledger_entry SET actor = 'eve' WHERE payload LIKE '%fake-step%'")
    assert "The ledger of INC-14 keeps its text: entry 3" in run("scrub", status=1).stderr
    assert [each["incident_id"] for each in run.json("ledger", "verify", status=1)["problems"]] == ["INC-14"]
    assert not FAKE_SECRET.search(run("export").stdout)


def test_chains_under_a_key_are_left_without_it(old, run):
    with IncidentMemory(ledger_key=KEY) as keyed:
        keyed.ledger.seal()
        assert "LEDGER_KEY" in run("scrub", status=1).stderr
        assert keyed.ledger.verify().ok


@pytest.mark.parametrize("key", [None, KEY])
def test_its_export_is_imported_masked_and_twice_is_harmless(key):
    with IncidentMemory(ledger_key=key) as memory:
        assert memory.imports.paths(EDITED / "export.jsonl").skipped == []
        once = list(memory.imports.export())
        assert memory.imports.paths(EDITED / "export.jsonl").skipped == []
        assert list(memory.imports.export()) == once
        assert not FAKE_SECRET.search(stored_text(memory))
        assert memory.ledger.verify().ok


def test_a_later_export_continues_a_chain_that_was_chained_anew(old, memory, new_store):
    memory.live.step("INC-14", "form_hypothesis")
    with IncidentMemory(new_store()) as other:
        other.imports.paths(EDITED / "export.jsonl")
        assert other.imports.upload("later.jsonl", "\n".join(memory.imports.export()).encode()).skipped == []
        assert (other.live.state("INC-14").state, other.ledger.verify().ok) == ("investigating", True)


def test_deleting_chains_an_old_ledger_anew_and_says_so(old, run, memory):
    assert "Renew any saved heads" in run("incident", "delete", "INC-14", "--yes").stderr
    assert "Reads are stale" not in stored_text(memory)
    assert memory.ledger.verify().ok


@pytest.mark.parametrize("first", ["nothing", "scrub", "tick"])
def test_masking_is_not_taken_for_an_edit_by_the_next_import(tmp_path, monkeypatch, first):
    def write(word):
        texts = {name: f"{word} {name}. {LEAK}" for name in ("description", "fix")}
        lists = {"root_causes": [f"{word} cause. {LEAK}"], "action_items": [{"text": f"{LEAK}, {word}"}]}
        Path(tmp_path, "one.json").write_text(json.dumps({"id": "OPS-1", "title": "Mail is late"} | texts | lists))
        return tmp_path / "one.json"

    with monkeypatch.context() as older, IncidentMemory() as memory:
        older.setattr("incident_memory.model.masking.secrets_masked", lambda text: (text, []))
        memory.imports.paths(write("Old"))
    execute("INSERT INTO state (name, value) VALUES ('unscrubbed', '{}')")
    with IncidentMemory() as memory:
        if first == "scrub":
            memory.operations.scrub()
        if first == "tick":
            memory.incidents.tick("OPS-1", 1)
        assert [each for each in memory.imports.paths(write("New")).warnings if "both" in each] == []
        now = memory.incidents.get("OPS-1")
        assert {text[:3] for text in (now.description, now.fix, *now.root_causes)} == {"New"}
        assert [(item.text[-3:], item.done) for item in now.action_items] == [("New", first == "tick")]
