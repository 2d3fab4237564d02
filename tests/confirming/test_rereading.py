import pytest

from incident_memory.model.incident import Basis
from incident_memory.sources.writeups import findings
from tests.confirming.conftest import CAUSE, FIX


@pytest.fixture
def misread(imported, monkeypatch):
    """Imported by a reader that found no sentence good enough."""
    with monkeypatch.context() as patch:
        patch.setattr(findings, "CUT_OFF", dict.fromkeys(findings.CUT_OFF, 2))
        return imported()


def test_a_better_reader_fills_what_an_earlier_one_missed_once(memory, misread, run):
    planned = run.json("incident", "reread", "--dry-run")["changes"]
    assert memory.incidents.get("INC-1").fix is None

    assert run.json("incident", "reread")["changes"] == planned
    incident = memory.incidents.get("INC-1")
    assert (incident.root_causes[0], incident.fix, incident.basis["fix"].how) == (CAUSE, FIX, "inferred")
    assert run.json("incident", "reread")["changes"] == []


def test_a_later_edit_of_the_file_is_still_taken(memory, misread, run):
    run("incident", "reread")
    misread.write_text(misread.read_text().replace("the deploy", "the release"))
    memory.imports.paths(misread)
    assert "the release" in memory.incidents.get("INC-1").fix


def test_what_a_person_entered_or_called_unknown_stays(memory, misread, run):
    run("incident", "confirm", stdin="t\nOur own words.\nn\nq\n")
    assert run.json("incident", "reread")["changes"] == []
    assert memory.incidents.get("INC-1").root_causes == ["Our own words."]


def test_of_guesses_that_the_reader_gives_up_only_one_without_a_quote_goes(memory, imported, run, monkeypatch):
    imported()
    held = memory.incidents.get("INC-1")
    with memory.incidents._writing() as writer:
        writer.set_basis(held, held.basis | {"root_causes": Basis(how="inferred")})
    monkeypatch.setattr(findings, "CUT_OFF", dict.fromkeys(findings.CUT_OFF, 2))
    run("incident", "reread")
    incident = memory.incidents.get("INC-1")
    assert (incident.root_causes, incident.fix) == ([], FIX)


def test_what_a_person_cleared_or_the_front_matter_gave_stays(memory, imported, run):
    imported(front="---\nroot_cause: A full disk\nstart: 2026-03-02 14:05\n---\n")
    before = memory.incidents.edit("INC-1", fix=None)
    run("incident", "reread")
    assert before.root_causes == ["A full disk"]
    assert memory.incidents.get("INC-1") == before
