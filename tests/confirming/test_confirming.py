import pytest

from incident_memory.model.incident import Basis
from tests.confirming.conftest import CAUSE, FIX, OTHER
from tests.incidents.test_masking import LEAK, assert_masked


def test_the_page_confirms_picks_and_types_and_goes_on_to_the_next(memory, imported, visit):
    imported("Gateway down")
    imported("Queue stuck")
    first = visit("/incidents/confirm").follow("Go through")
    assert OTHER in first.text("fieldset")

    typed = {"root_causes": f"pick:{OTHER}", "fix": "confirm", "resolved_at.text": "2026-03-02 15:00"}
    second = first.press("Save and go on", typed)

    incident = memory.incidents.get("INC-2")
    assert (incident.root_causes, incident.fix, incident.resolved_at.hour) == ([OTHER], FIX, 15)
    assert incident.basis["root_causes"] == Basis(how="confirmed", quote=OTHER)
    assert incident.basis["fix"] == Basis(how="confirmed", quote=FIX)
    assert second.url.path == "/incidents/INC-1/confirm"
    assert second.press("Save").url.path == "/incidents/confirm"
    assert memory.incidents.get("INC-1").basis["root_causes"].how == "inferred"


def test_what_is_not_known_is_cleared_and_not_asked_again_and_the_incident_stays_resolved(memory, imported, run):
    imported()
    run("incident", "confirm", "INC-1", stdin="n\nn\ny\nn\n")
    incident = memory.incidents.edit("INC-1", title="Gateway was down")
    assert (incident.root_causes, incident.fix, incident.status) == ([], None, "resolved")
    assert run.json("incident", "confirm") == []


def test_the_command_asks_again_after_a_slip_and_saves_on_quitting(memory, imported, run):
    imported()
    run("incident", "confirm", stdin=f"9\nt\n{LEAK}\nq\n")
    basis = memory.incidents.get("INC-1").basis
    assert (basis["root_causes"].how, basis["fix"].how) == ("confirmed", "inferred")
    assert_masked(memory)


@pytest.mark.parametrize(
    "slip", [{"resolved_at.text": "soon"}, {"resolved_at.text": "2020-01-01 10:00"}, {"fix": "type"}, {"fix": "what"}]
)
def test_a_slip_on_the_page_saves_nothing_and_keeps_what_was_typed(memory, imported, visit, slip):
    imported()
    before = memory.incidents.get("INC-1")
    again = visit("/incidents/INC-1/confirm").press("Save", {"root_causes.text": "A bad certificate."} | slip)
    assert (again.status, again.value("root_causes.text")) == (422, "A bad certificate.")
    assert memory.incidents.get("INC-1") == before


def test_nobody_confirms_a_value_that_changed_after_they_read_it(memory, imported, visit):
    imported()
    opened = visit("/incidents/INC-1/confirm")
    memory.incidents.edit("INC-1", agent=True, fix="Waited.")
    again = opened.press("Save", {"fix": "confirm"})
    assert again.status == 409
    again.press("Save")
    assert memory.incidents.get("INC-1").basis["fix"].how == "stated"


def test_guesses_come_first_and_of_those_the_most_matched(memory, happened, run):
    guess = {"root_causes": [CAUSE], "basis": {"root_causes": {"how": "inferred"}}}
    happened("Search index is stale", 1)
    happened("Mail is delayed", 2, root_causes=["Guess."], basis=guess["basis"])
    for days in (8, 9):
        happened("Card authorisations time out at the processor", days, **guess)
    memory.incidents.add("Still going on")
    assert [each["id"] for each in run.json("incident", "confirm")] == ["INC-3", "INC-4", "INC-2", "INC-1"]
