from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_memory.documents.actions import action_in, action_line
from incident_memory.documents.context import Context
from incident_memory.documents.names import Names
from incident_memory.model.incident import ActionItem
from incident_memory.postmortems.document import question, read_actions, read_parts
from incident_memory.postmortems.notes import read_notes
from incident_memory.sources.writeups.postmortem import read_postmortem


def document(items):
    return f"# Checkout was down\n\nDate: 2026-03-02\n\n## Action items\n\n{items}\n"


def imported(items):
    return read_postmortem(document(items), "checkout.md", Context()).incident.action_items


def drafted(items):
    return [stated.item for stated in read_actions(read_parts(document(items), Names({})), date(2026, 3, 2))]


def noted(items):
    return read_notes(document(items), "notes.md").action_items


def in_a_cell(items):
    return [action_in(line.removeprefix("- ")) for line in items.splitlines()]


def terms(items):
    return [f"{item.text}|{item.owner}|{item.due}|{item.done}" for item in items]


READERS = [imported, drafted, noted, in_a_cell]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Add a canary (owner: to be set, due to be set)", "Add a canary|None|None|False"),
        ("Add a canary (owner: to be set, due 2026-03-09)", "Add a canary|None|2026-03-09|False"),
        ("Add a canary (Owner: to be set; due to be set)", "Add a canary|None|None|False"),
        ("Add a canary (owner: nobody)", "Add a canary|None|None|False"),
        ("Cap retries (v2) (owner: payments team, due 2026-03-09)", "Cap retries (v2)|payments team|2026-03-09|False"),
        ("[x] Add a canary (owner: @sre, due 2026-03-09)", "Add a canary|sre|2026-03-09|True"),
        ("DONE: Add a canary (owner: sre, due 2026-03-09)", "Add a canary|sre|2026-03-09|True"),
        ("Add a canary (owner: sre due March 9, 2026)", "Add a canary|sre|2026-03-09|False"),
        ("Add a canary. Owner: sre. Due: 9 March 2026", "Add a canary.|sre|2026-03-09|False"),
    ],
)
def test_every_reader_takes_a_line_the_same_way(read, line, expected):
    assert terms(read(f"- {line}")) == [expected]


WORDS = "cap|retries|(v2)|(safely)|@ana|by 2026-09-01|due|owner: ops|DONE|done|✅|-|80%|team|(done)|to be set|é|,|."
OWNERS = [None, "sre", "Payments team", "a, b", "Platform (EU)", "@sre", "ops: EU", "Ana - SRE", "李明", "Acme Inc."]
ITEMS = st.builds(
    ActionItem,
    text=st.lists(st.sampled_from(WORDS.split("|")), max_size=6).map(lambda words: " ".join(["Alert", *words])),
    owner=st.sampled_from(OWNERS),
    due=st.none() | st.dates(date(1990, 1, 1), date(2099, 1, 1)),
    done=st.booleans(),
)


@pytest.mark.parametrize("read", READERS)
@settings(derandomize=True, max_examples=150, deadline=None)
@given(item=ITEMS)
def test_a_written_action_item_reads_back_the_same(read, item):
    assert terms(read(action_line(item))) == terms([item])


def test_what_is_done_is_written_without_the_terms_it_lacks():
    assert action_line(ActionItem(text="Undo it", done=True)) == "- Undo it (done)"


@pytest.mark.parametrize("read", [imported, drafted])
@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (
            "| Description | Priority | Owner | Date |\n|-|-|-|-|\n| Add a canary | P1 | sre | 2026-03-09 |",
            ["Add a canary|sre|2026-03-09|False"],
        ),
        (
            "- So that this cannot come back:\n  - Add a canary (owner: sre)\n  - Lint quotas (owner: ci)",
            ["Add a canary|sre|None|False", "Lint quotas|ci|None|False"],
        ),
        ("- ~~Add a canary~~", ["Add a canary|None|None|True"]),
        ("### Completed\n\n- Add a canary", ["Add a canary|None|None|True"]),
        (question("What would prevent this? Give each action a team."), []),
    ],
)
def test_an_import_and_a_draft_agree_on_lists_and_tables(read, items, expected):
    assert terms(read(items)) == expected


def test_a_lone_aside_is_an_owner_in_notes_and_drafts_but_not_in_an_import():
    items = "- Add a canary (platform)\n- Lint the quotas\n- Page on saturation"
    assert [read(items)[0].owner for read in (noted, drafted, imported)] == ["platform", "platform", None]
