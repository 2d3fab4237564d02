from concurrent.futures import ThreadPoolExecutor

import pytest

from incident_memory.errors import ConflictError, InvalidInputError, NotFoundError
from tests.postmortems.samples import INCIDENT


@pytest.fixture
def first(memory):
    return memory.postmortems.draft(memory.incidents.add(**INCIDENT).id)


def edit(memory, draft, old, new, **options):
    assert old in draft.markdown
    markdown = draft.markdown.replace(old, new)
    return memory.postmortems.edit(draft.incident_id, markdown, base_version=draft.version, **options)


def test_drafting_an_unchanged_record_again_adds_no_version(memory, first):
    assert memory.postmortems.draft(first.incident_id) == first


def test_regenerating_never_displaces_a_persons_edit(memory, first):
    edited = edit(memory, first, "could not pay", "saw errors", actor="ana")
    memory.incidents.edit(first.incident_id, impact="1,300 customers could not pay.")
    again = memory.postmortems.draft(first.incident_id)
    assert (again.version, again.current, "1,300" in again.markdown) == (3, False, True)
    current = memory.postmortems.get(first.incident_id)
    assert (current.markdown, current.actor) == (edited.markdown, "ana")
    assert [problem.rule for problem in current.problems] == ["unknown_number"]
    assert edit(memory, again, "could not pay", "saw errors").current


def test_of_editors_who_start_from_one_version_only_one_saves(memory, first):
    def save(word):
        try:
            return edit(memory, first, "could not pay", word).version
        except ConflictError:
            return None

    with ThreadPoolExecutor(4) as editors:
        assert sorted(editors.map(save, ["a", "b", "c", "d"]), key=bool) == [None, None, None, 2]


def test_an_older_version_can_be_accepted_and_becomes_current(memory, first):
    edit(memory, first, "could not pay", "saw errors")
    memory.postmortems.accept(first.incident_id, 1, actor="ana")
    assert [(one.current, one.accepted_by) for one in memory.postmortems.versions(first.incident_id)] == [
        (True, "ana"),
        (False, None),
    ]


def test_accepting_teaches_the_next_search(memory, first):
    draft = edit(memory, first, "cut the connection pool to 5.", "starved pgbouncer.\n- Nothing lints quotas.")
    draft = edit(memory, draft, "due 2026-03-16)", "due 2026-03-20)\n- Lint quotas (owner: sre, due 2026-03-21)")
    memory.postmortems.accept(first.incident_id)
    incident = memory.incidents.get(first.incident_id)
    assert incident.root_causes == [
        "A config push by the incident commander starved pgbouncer.",
        "Nothing lints quotas.",
    ]
    assert [(item.text, item.owner, str(item.due)) for item in incident.action_items] == [
        ("Validate pool sizes in CI", "platform", "2026-03-20"),
        ("Lint quotas", "sre", "2026-03-21"),
    ]
    assert memory.search("pgbouncer starved").matches[0].incident.id == incident.id


def test_accepting_an_untouched_draft_changes_nothing(memory):
    items = [
        {"text": "Ask Priya to cap `<pool>` at *80%*", "owner": "Priya Nair"},
        {"text": "Undo it", "owner": "a, b", "done": True},
    ]
    incident = memory.incidents.add(**INCIDENT | {"action_items": items, "root_causes": ["# one\n\ntwo <b>"]})
    memory.postmortems.draft(incident.id)
    memory.postmortems.accept(incident.id)
    assert memory.incidents.get(incident.id) == incident


def test_accepting_keeps_what_the_incident_gained_since(memory, first):
    edit(memory, first, "Validate pool sizes in CI", "Add a canary")
    memory.incidents.append(first.incident_id, root_causes=["Found later."], action_items=[{"text": "Added later"}])
    memory.postmortems.accept(first.incident_id)
    incident = memory.incidents.get(first.incident_id)
    assert incident.root_causes == [*INCIDENT["root_causes"], "Found later."]
    assert [item.text for item in incident.action_items] == ["Add a canary", "Added later"]


def test_a_customer_draft_is_current_apart_and_writes_nothing_back(memory, first):
    public = edit(memory, memory.postmortems.draft(first.incident_id, audience="customer"), "A config push", "A change")
    memory.postmortems.accept(first.incident_id, public.version)
    assert memory.postmortems.get(first.incident_id).version == first.version
    assert memory.incidents.get(first.incident_id).root_causes == INCIDENT["root_causes"]


def test_merged_incidents_drafts_fall_into_one_sequence(memory, first):
    other = memory.postmortems.draft(memory.incidents.add("The same thing, paged again").id)
    memory.incidents.merge(first.incident_id, other.incident_id)
    assert [one.version for one in memory.postmortems.versions(first.incident_id)] == [1, 2]


def test_bad_requests_are_refused(memory, first):
    with pytest.raises(NotFoundError, match="no draft version 9"):
        memory.postmortems.get(first.incident_id, 9)
    with pytest.raises(InvalidInputError, match="empty"):
        memory.postmortems.edit(first.incident_id, " ", base_version=1)
    with pytest.raises(InvalidInputError, match="longer than 500,000"):
        memory.postmortems.check(first.incident_id, "x" * 500_001)
    with pytest.raises(InvalidInputError, match="refined by a model"):
        memory.postmortems.give_feedback(first.incident_id, "accepted")
