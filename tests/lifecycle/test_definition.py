import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_memory import IncidentMemory
from incident_memory.app import create_app
from incident_memory.errors import InvalidInputError
from incident_memory.lifecycle.definition import read_procedure

OURS = {
    "id": "short",
    "initial": "new",
    "context": {},
    "states": {
        "new": {"on": {"ASSESS": {"target": "working", "actions": [{"type": "triage"}], "guard": "has_severity"}}},
        "working": {"description": "Fix it", "on": {"resolve": [{"target": "#short.done", "cond": "by_person"}]}},
        "done": {"type": "final"},
    },
}


def with_states(**states):
    return OURS | {"states": OURS["states"] | states}


@pytest.fixture
def ours(tmp_path):
    (tmp_path / "ours.json").write_text(json.dumps(OURS), encoding="utf-8-sig")
    return tmp_path / "ours.json"


def test_a_teams_own_procedure_is_followed_with_its_guards(ours):
    with IncidentMemory(procedure=ours) as memory:
        incident = memory.incidents.add("Checkout fails").id
        assert memory.live.step(incident, "assess").reason == "ASSESS needs a severity"
        assert memory.live.step(incident, "assess", {"severity": "SEV2"}).state == "working"
        assert "by a person" in memory.live.step(incident, "resolve", agent=True).reason
        assert memory.live.step(incident, "resolve").legal == []
        assert (memory.incidents.get(incident).severity, memory.incidents.get(incident).status) == ("SEV2", "resolved")


def test_an_open_incident_keeps_the_procedure_it_began_with(memory, ours):
    begun = memory.incidents.add("Checkout fails").id
    memory.live.step(begun, "triage")
    with IncidentMemory(procedure=ours) as changed:
        assert changed.live.step(begun, "page_oncall").state == "engaged"
        assert changed.live.state(changed.incidents.add("Mail is slow").id).state == "new"


@pytest.mark.parametrize(
    ("working", "complaint"),
    [
        ({"after": {"1000": "done"}}, "advances by itself"),
        ({"always": [{"target": "done"}]}, "advances by itself"),
        ({"on": {"": "done"}}, "advances by itself"),
        ({"invoke": {"src": "os.system"}, "on": {"go": "done"}}, "`invoke`, which is not supported"),
        ({"entry": "notify", "on": {"go": "done"}}, "`entry`, which is not supported"),
        ({"states": {"inner": {}}, "on": {"go": "done"}}, "`states`, which is not supported"),
        ({"type": "parallel"}, "parallel, which is not supported"),
        ({"on": {"*": "done"}}, "wildcard"),
        ({"on": {"go": {"target": "done", "actions": "builtins.print"}}}, "the known ones are triage"),
        ({"on": {"go": {"target": "done", "guard": "__import__('os')"}}}, "the known ones are has_severity"),
        ({"on": {"go": ["done", "new"]}}, "several transitions"),
        ({"on": {"go": "done", "GO": "new"}}, "differ only"),
        ({"on": {"go": "nowhere"}}, "which is no state"),
        ({"on": {"go": {}}}, "must be a name"),
    ],
)
def test_what_is_not_supported_is_refused_by_the_states_name(working, complaint):
    with pytest.raises(InvalidInputError, match=f'state "working".*{complaint}'):
        read_procedure(with_states(working=working), "ours")


@pytest.mark.parametrize(
    ("states", "complaint"),
    [
        ({"island": {"on": {"go": "done"}}}, 'state "island" is unreachable'),
        ({"working": {"on": {"a": "done", "b": "pit"}}, "pit": {}}, 'state "pit" is a dead end'),
        ({"working": {"on": {"a": "done", "b": "loop"}}, "loop": {"on": {"c": "loop"}}}, 'state "loop" is a dead end'),
        ({"done": {}}, 'state "done" is a dead end'),
    ],
)
def test_unreachable_states_and_dead_ends_are_refused(states, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        read_procedure(with_states(**states), "ours")


@pytest.mark.parametrize(("text", "complaint"), [("{", "not JSON"), ('{"id": 1, "id": 2}', "twice"), (None, "be read")])
def test_a_faulty_file_stops_the_server_and_the_command(run, tmp_path, monkeypatch, text, complaint):
    monkeypatch.setenv("INCIDENT_MEMORY_PROCEDURE", str(tmp_path / "ours.json"))
    if text:
        (tmp_path / "ours.json").write_text(text)
    assert complaint in run("procedure", status=2).stderr
    with IncidentMemory() as memory, pytest.raises(InvalidInputError, match=complaint):
        create_app(memory)


_WORDS = st.sampled_from(["on", "type", "final", "target", "actions", "guard", "done", "new", "triage", "\ud800"])
_JSON = st.recursive(
    _WORDS | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(_JSON, _JSON)
def test_any_document_is_read_or_refused_by_a_message(state, transition):
    for working in (state, {"on": {"go": transition}}):
        try:
            procedure = read_procedure(with_states(working=working), "ours")
        except InvalidInputError:
            continue
        assert any(each.target == "done" for each in procedure.transitions)
