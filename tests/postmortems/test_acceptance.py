import pytest
from sqlalchemy import text

from incident_memory import IncidentMemory
from tests.postmortems.samples import INCIDENT
from tests.release.stores import stored_text

CAUSES = ["A config push cut the pool to 5.", "No alert watches the pool."]
ITEMS = [
    {"text": "Validate pool sizes in CI", "owner": "platform", "due": "2026-03-16"},
    {"text": "Alert on waiting connections", "owner": "sre", "due": "2026-03-18"},
    {"text": "Write the runbook", "owner": "docs", "due": "2026-03-19"},
]


@pytest.fixture
def drafted(memory):
    fields = {"root_causes": CAUSES, "action_items": ITEMS, "fix": "Rolled back the push.", "impact": "Some failed."}
    incident = memory.incidents.add(**INCIDENT | fields)
    memory.postmortems.draft(incident.id)
    return incident


def edit(memory, *replacements, version=None):
    draft = memory.postmortems.get("INC-1", version)
    markdown = draft.markdown
    for old, new in replacements:
        assert old in markdown
        markdown = markdown.replace(old, new)
    return memory.postmortems.edit("INC-1", markdown, base_version=draft.version)


def accepted(memory, version=None):
    memory.postmortems.accept("INC-1", version)
    return memory.incidents.get("INC-1")


def texts(incident):
    return [item.text for item in incident.action_items]


def as_release_1_stored_them(memory):
    with memory._database.write() as session:
        session.connection().execute(text("UPDATE draft SET baseline = NULL"))


@pytest.mark.parametrize("is_old", [False, True])
def test_corrections_made_after_drafting_stand(memory, drafted, run, is_old):
    first, second, _ = (item.model_dump() for item in drafted.action_items)
    items = [first | {"owner": "dba", "due": "2026-03-25"}, second | {"text": "Page when the queue grows"}]
    corrected = memory.incidents.edit("INC-1", root_causes=["DNS.", CAUSES[1]], action_items=items, fix="Flushed it.")
    if is_old:
        as_release_1_stored_them(memory)
    assert "out of date. Changed in the record since it was made: causes, action items, fix" in (
        run("postmortem", "show", "INC-1").stderr
    )
    run("postmortem", "accept", "INC-1")
    assert memory.incidents.get("INC-1") == corrected


def test_the_editors_and_the_records_changes_to_one_item_are_combined(memory, drafted):
    edit(memory, ("Validate pool sizes in CI", "Refuse a bad limit at build time"), ("2026-03-18", "2026-03-28"))
    items = [item.model_dump() | {"owner": "dba"} for item in drafted.action_items]
    memory.incidents.edit("INC-1", action_items=items)
    assert [(item.uid, item.text, item.owner, item.due.day) for item in accepted(memory).action_items] == [
        (items[0]["uid"], "Refuse a bad limit at build time", "dba", 16),
        (items[1]["uid"], ITEMS[1]["text"], "dba", 28),
        (items[2]["uid"], ITEMS[2]["text"], "dba", 19),
    ]


def test_where_both_changed_a_thing_the_record_stays_and_the_result_says_so(memory, drafted, run):
    edit(memory, ("pool to 5.", "pool to 6."), ("owner: sre", "owner: web"), ("Some failed.", "All failed."))
    items = [item.model_dump() | {"owner": "dba"} for item in drafted.action_items]
    causes = ["A config push cut the pool to 4.", CAUSES[1]]
    corrected = memory.incidents.edit("INC-1", root_causes=causes, action_items=items, impact="Few failed.")
    printed = run("postmortem", "accept", "INC-1").stdout
    assert memory.incidents.get("INC-1") == corrected
    assert printed.count("Keep the record's") == 3
    assert 'impact: "Few failed.", not "All failed."' in printed


def test_what_accepting_will_do_is_shown_first_and_done_once(memory, drafted):
    draft = edit(
        memory, (f"- {CAUSES[1]}", "- Quotas are unlinted."), ("- Write the runbook (owner: docs, due 2026-03-19)", "")
    )
    assert not draft.out_of_date
    assert [change.heading for change in draft.changes] == ["Add cause", "Remove cause", "Remove action item"]
    done = memory.postmortems.accept("INC-1")
    assert (done.changes, done.out_of_date) == (draft.changes, False)
    corrected = memory.incidents.edit("INC-1", root_causes=CAUSES, action_items=ITEMS)
    assert accepted(memory) == corrected
    edit(memory, ("## Summary", "## Summary\n\nA bad day."))
    assert accepted(memory) == corrected


def test_accepting_a_later_edit_does_not_repeat_an_accepted_one(memory, drafted):
    edit(memory, (CAUSES[1], f"{CAUSES[1]}\n- Quotas are unlinted."))
    edit(memory, ("Some failed.", "All failed."))
    accepted(memory, 2)
    memory.incidents.edit("INC-1", root_causes=CAUSES)
    incident = accepted(memory, 3)
    assert (incident.root_causes, incident.impact) == (CAUSES, "All failed.")


@pytest.mark.parametrize("is_old", [False, True])
def test_an_item_that_only_a_later_draft_shows_stays(memory, drafted, is_old):
    edit(memory, ("Some failed.", "All failed."))
    memory.incidents.append("INC-1", action_items=[{"text": "Added later"}])
    memory.postmortems.draft("INC-1")
    edit(memory, ("- Write the runbook (owner: docs, due 2026-03-19)", ""), version=2)
    if is_old:
        as_release_1_stored_them(memory)
    incident = accepted(memory)
    assert (texts(incident), incident.impact) == ([*texts(drafted)[:2], "Added later"], "All failed.")


@pytest.mark.parametrize("version", [None, 2])
def test_after_a_merge_either_draft_keeps_both_incidents_causes_and_items(memory, drafted, version):
    other = memory.incidents.add(
        "Paged again", root_causes=["The disk filled."], action_items=[{"text": "Rotate logs"}]
    )
    memory.postmortems.draft(other.id)
    memory.incidents.merge("INC-1", other.id)
    assert memory.postmortems.get("INC-1").version == 1
    incident = accepted(memory, version)
    assert (incident.root_causes, texts(incident)) == ([*CAUSES, "The disk filled."], [*texts(drafted), "Rotate logs"])
    assert memory.postmortems.get("INC-1").version == (version or 1)


@pytest.mark.parametrize(
    "replacement",
    [
        ("Rolled back the push.", "Restarted pgbouncer."),
        ("## Timeline", "## Fix\n\nRestarted pgbouncer.\n\n## Timeline"),
        (CAUSES[1], f"{CAUSES[1]}\n\n**Fix:** Restarted pgbouncer."),
    ],
)
def test_an_edited_fix_and_impact_reach_the_search(memory, drafted, replacement):
    edit(memory, replacement, ("Some failed.", "Invoices were doubled."))
    incident = accepted(memory)
    assert (incident.fix, incident.impact, incident.root_causes) == (
        "Restarted pgbouncer.",
        "Invoices were doubled.",
        CAUSES,
    )
    assert memory.search("invoices doubled pgbouncer").matches[0].incident.fix == "Restarted pgbouncer."


@pytest.mark.parametrize("blank", ["", "TBD", "TODO: ask support", "N/A"])
def test_a_placeholder_clears_nothing(memory, drafted, blank):
    edit(memory, ("Rolled back the push.", blank), ("Some failed.", blank))
    assert accepted(memory) == drafted


@pytest.mark.parametrize("lead_in", ["Two things went wrong:", "There were two causes.", "**Technical**"])
def test_a_lead_in_is_no_cause(memory, drafted, lead_in):
    edit(memory, ("## Root cause\n", f"## Root cause\n\n{lead_in}\n"))
    assert accepted(memory).root_causes == CAUSES


def test_the_editor_may_put_another_cause_first(memory, drafted):
    edit(memory, (f"- {CAUSES[0]}\n- {CAUSES[1]}", f"- {CAUSES[1]}\n- {CAUSES[0]}"))
    assert accepted(memory).root_causes == CAUSES[::-1]


def test_what_was_added_in_both_places_is_there_once(memory, drafted):
    edit(memory, (CAUSES[1], f"{CAUSES[1]}\n- DNS."), ("2026-03-19)", "2026-03-19)\n- Lint quotas (owner: sre)"))
    memory.incidents.append("INC-1", root_causes=["DNS."], action_items=[{"text": "Lint quotas"}])
    incident = accepted(memory)
    assert incident.root_causes == [*CAUSES, "DNS."]
    assert [(item.text, item.owner) for item in incident.action_items[3:]] == [("Lint quotas", "sre")]


def test_accepting_confirms_only_what_the_draft_shows(memory):
    guessed = {name: {"how": "inferred"} for name in ("root_causes", "fix")}
    memory.incidents.add("Down", root_causes=CAUSES, fix="Restarted it.", basis=guessed)
    edit_of = memory.postmortems.draft("INC-1").markdown.replace("What ended it: Restarted it.", "")
    memory.postmortems.edit("INC-1", edit_of, base_version=1)
    assert (accepted(memory).basis["root_causes"].how, accepted(memory).basis["fix"].how) == ("confirmed", "inferred")
    assert accepted(memory, 1).basis["fix"].how == "confirmed"


def test_two_editors_changes_to_neighbouring_lines_are_combined(memory, drafted):
    edit(memory, ("pool to 5.", "pool to 6."), ("2026-03-19)", "2026-03-19)\n- Theirs"))
    edit(memory, ("watches the pool", "covers the pool"), ("2026-03-19)", "2026-03-19)\n- Mine"), version=1)
    incident = accepted(memory)
    assert incident.root_causes == ["A config push cut the pool to 6.", "No alert covers the pool."]
    assert texts(incident)[3:] == ["Theirs", "Mine"]


def test_an_exported_draft_is_accepted_in_another_store_as_it_would_be_here(memory, drafted, run, tmp_path):
    edit(memory, ("Some failed.", "All failed."))
    memory.incidents.edit("INC-1", title="Renamed", root_causes=["DNS."])
    other = ("--db", tmp_path / "other.db")
    run("import", "-", *other, stdin=run("export").stdout)
    assert run.json("postmortem", "accept", "INC-1", *other)["changed_since"] == ["root_causes", "title"]
    with IncidentMemory(tmp_path / "other.db") as moved:
        incident = moved.incidents.get("INC-1")
    assert (incident.root_causes, incident.impact) == (["DNS."], "All failed.")


def test_a_deleted_incident_leaves_nothing_in_what_another_draft_remembers(memory, drafted):
    memory.incidents.add("The zqtitle outage", root_causes=["A zqcause leaked every connection of the pool"])
    edit(memory, (CAUSES[1], f"{CAUSES[1]}\n- As in INC-2: a zqcause leaked every connection of the pool"))
    accepted(memory)
    memory.incidents.edit("INC-1", root_causes=CAUSES)
    memory.incidents.delete("INC-2")
    assert "zqcause" not in stored_text(memory)
