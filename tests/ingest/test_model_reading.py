import pytest

from incident_memory import IncidentMemory
from tests.llm.fake_provider import PROVIDERS, FakeProvider

CAUSE, FIX = "A gull nested in the antenna.", "The harbour master coaxed it away with herring."


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "history").mkdir()
    (folder / "radio.md").write_text(f"# Radio silence on 2026-03-02\n\nShips heard nothing. {CAUSE} {FIX}")
    return folder


def stored():
    with IncidentMemory() as memory:
        return memory.incidents.get("INC-1")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_fills_blanks_with_the_documents_own_sentences(run, folder, monkeypatch, provider):
    fake = FakeProvider(monkeypatch, provider, lambda _: {"cause": "a gull nested in the antenna", "fix": FIX})
    run.json("import", folder)
    assert (fake.asked, stored().root_causes, stored().fix) == ([], [], None)
    assert run.json("import", folder, "--read-with-model")["updated"] == 1
    incident = stored()
    assert (incident.root_causes, incident.fix) == ([CAUSE], FIX)
    assert (incident.basis["fix"].how, incident.basis["fix"].quote) == ("inferred", FIX)
    run.json("import", folder)
    assert (stored().root_causes, stored().fix) == ([CAUSE], FIX)


def test_what_the_document_does_not_say_is_left_out(run, folder, monkeypatch):
    FakeProvider(monkeypatch, "anthropic", lambda _: {"cause": "The antenna was struck by lightning.", "fix": None})
    warnings = run.json("import", folder, "--read-with-model")["warnings"]
    assert any("the model's cause was left out" in warning for warning in warnings)
    assert (stored().root_causes, stored().fix) == ([], None)


def test_a_model_replaces_nothing_that_was_read(run, folder, monkeypatch):
    (folder / "radio.md").write_text(f"# Radio silence\n\n{CAUSE} {FIX}\n\n## Root cause\n\nNo spikes on the mast.")
    FakeProvider(monkeypatch, "anthropic", lambda _: {"cause": CAUSE, "fix": FIX})
    run.json("import", folder, "--read-with-model")
    assert (stored().root_causes, stored().fix) == (["No spikes on the mast."], FIX)


def test_a_model_that_is_down_costs_no_document_and_is_not_asked_again(run, folder, monkeypatch):
    (folder / "sonar.md").write_text("# Sonar silence on 2026-04-01\n\nWhales heard nothing.")
    fake = FakeProvider(monkeypatch, "anthropic", lambda _: 500)
    report = run.json("import", folder, "--read-with-model")
    assert report["created"] == 2
    assert any("the model did not read" in warning for warning in report["warnings"])
    assert len({asked.prompt for asked in fake.asked}) == 1
