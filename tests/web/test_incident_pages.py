import pytest

pytestmark = pytest.mark.usefixtures("history")


def test_the_list_keeps_its_filters_from_page_to_page(visit, memory):
    for number in range(51):
        memory.incidents.add(f"Lag {number}", service="orders", started_at=f"2026-01-01T00:{number:02}:00Z")
    first = visit("/incidents").press("Filter", {"service": "orders"})
    assert "1 to 50 of 51" in first.text()
    assert first.follow("Next").text("tbody .lead") == "INC-3Lag 0"
    assert visit("/incidents", service="orders", page=9).url.params["page"] == "2"
    assert "is not a time" in visit("/incidents", since="soon").text("#f-since-error")


def test_a_form_sent_twice_opens_one_incident(visit, memory):
    form = visit("/incidents/new")
    pages = [form.press("Open the incident", {"title": "Disk full", "labels": "disk\r\n\r\nnight"}) for _ in range(2)]
    assert [page.url.path for page in pages] == ["/incidents/INC-3"] * 2
    assert memory.incidents.get("INC-3").labels == ["disk", "night"]
    assert form.press("Open the incident", {"title": "Another"}).url.path == "/incidents/INC-4"


@pytest.mark.parametrize(
    ("path", "button"), [("/incidents/new", "Open the incident"), ("/incidents/INC-1/edit", "Save")]
)
def test_a_refused_form_comes_back_as_typed_with_the_message_beside_the_field(visit, path, button):
    typed = {"title": "Disk full", "description": "A long <story>\n  indented", "started_at": "last night"}
    page = visit(path).press(button, typed)
    assert (page.status, {name: page.value(name) for name in typed}) == (422, typed)
    assert "is not a time" in page.text("#f-started_at-error")
    assert page.press(button, {"started_at": "2026-03-02 14:00"}).text("h1") == "Disk full"


def test_saving_an_untouched_form_changes_nothing(visit, memory):
    before = memory.incidents.edit("INC-1", severity="P1 - Critical", description="\n two\r\nlines ")
    assert visit("/incidents/INC-1/edit").press("Save").status == 200
    assert memory.incidents.get("INC-1") == before


def test_rows_are_added_and_removed_and_the_others_stay_exact(visit, memory):
    paged = memory.incidents.get("INC-1").timeline[0]
    typed = {"timeline.text": [paged.text, "Rolled back."], "action_items.text": ["", "Alert on the pool"]}
    visit("/incidents/INC-1/edit").press("Save", typed)
    saved = memory.incidents.get("INC-1")
    assert (saved.timeline[0], saved.timeline[1].text) == (paged, "Rolled back.")
    assert [(item.text, item.owner) for item in saved.action_items] == [("Alert on the pool", None)]


def test_two_editors_of_different_fields_both_keep_their_change(visit, memory):
    one, other = visit("/incidents/INC-1/edit"), visit("/incidents/INC-1/edit")
    one.press("Save", {"title": "Charges fail"})
    other.press("Save", {"status": "open"})
    saved = memory.incidents.get("INC-1")
    assert (saved.title, saved.status, saved.resolved_at) == ("Charges fail", "open", None)


def test_two_editors_of_one_field_are_told_before_one_replaces_the_other(visit, memory):
    one, other = visit("/incidents/INC-1/edit"), visit("/incidents/INC-1/edit")
    one.press("Save", {"fix": "Theirs", "impact": "Some"})
    refused = other.press("Save", {"fix": "Mine"})
    assert (refused.status, refused.value("fix"), memory.incidents.get("INC-1").fix) == (409, "Mine", "Theirs")
    refused.press("Save")
    assert (memory.incidents.get("INC-1").fix, memory.incidents.get("INC-1").impact) == ("Mine", "Some")


def test_two_editors_of_one_list_or_text_both_keep_their_lines(visit, memory):
    items = [{"text": "Cap the pool"}, {"text": "Add an alert"}]
    memory.incidents.add("Down", description="One\nTwo", root_causes=["A", "B"], labels=["db"], action_items=items)
    one, other = visit("/incidents/INC-3/edit"), visit("/incidents/INC-3/edit")
    theirs = {"description": "One!\nTwo", "root_causes": ["A!", "B", ""], "labels": "db\ntheirs"}
    one.press("Save", theirs | {"action_items.owner": ["sre", "", ""], "timeline.text": "Theirs"})
    mine = {"description": "One\nTwo!", "root_causes": ["A", "B", "C"], "labels": "db\nmine"}
    other.press("Save", mine | {"action_items.text": ["Cap every pool", "", "Lint"], "timeline.text": "Mine"})
    saved = memory.incidents.get("INC-3")
    assert (saved.description, saved.root_causes) == ("One!\nTwo!", ["A!", "B", "C"])
    assert (saved.labels, [entry.text for entry in saved.timeline]) == (["db", "theirs", "mine"], ["Theirs", "Mine"])
    assert [(item.text, item.owner) for item in saved.action_items] == [("Cap every pool", "sre"), ("Lint", None)]


def test_removing_an_item_that_somebody_changed_meanwhile_is_a_clash(visit, memory):
    memory.incidents.add("Down", action_items=[{"text": "Cap the pool"}])
    form = visit("/incidents/INC-3/edit")
    memory.incidents.tick("INC-3", 1)
    assert form.press("Save", {"action_items.text": ["", ""]}).status == 409
    assert memory.incidents.get("INC-3").action_items[0].done


def test_a_step_from_a_stale_page_is_refused_and_its_text_is_shown_again(visit, memory):
    memory.incidents.add("Disk full")
    page = visit("/incidents/INC-3")
    assert "State: triaged" in page.press("Triage", {"payload.severity": "SEV2"}).text()
    late = page.press("Triage", {"payload.impact": "Uploads fail"})
    assert (late.status, "Not recorded, impact: Uploads fail" in late.text()) == (409, True)


def test_an_override_needs_a_reason(visit, memory):
    memory.incidents.add("Disk full")
    refused = visit("/incidents/INC-3").press("Override and resolve", {"payload.fix": "Freed it", "override": " "})
    assert refused.status == 422
    refused.press("Override and resolve", {"override": "Fixed before the page"})
    assert (memory.incidents.get("INC-3").status, memory.incidents.get("INC-3").fix) == ("resolved", "Freed it")


def test_notes_and_action_items_are_added_and_ticked(visit, memory):
    refused = visit("/incidents/INC-2").press("Add to the timeline", {"text": "Reindexed", "at": "noon"})
    assert "is not a time" in refused.text("#note-at-error")
    page = refused.press("Add to the timeline", {"at": ""}).press("Add the item", {"text": "Alert on age"})
    page.press("Mark as done: Alert on age")
    saved = memory.incidents.get("INC-2")
    assert (saved.timeline[0].text, saved.action_items[0].done) == ("Reindexed", True)


def test_any_runbooks_outcome_can_be_recorded_and_withdrawn(visit, memory):
    refused = visit("/incidents/INC-2").press("Failed", {"runbook": "Nope", "note": "No effect"})
    assert 'no runbook "Nope"' in refused.text("[role=alert]")
    page = refused.press("Failed", {"runbook": "Free the connection pool"})
    assert memory.runbooks.get("RB-1").outcomes[-1].note == "No effect"
    assert "Withdrawn" in page.press("Withdraw").text()
    assert memory.runbooks.get("RB-1").failed == 0


def test_an_open_incident_shows_its_precedent_and_its_triage(visit, memory):
    memory.incidents.add("502 upstream timeout on payments-api", service="payments-api")
    page = visit("/incidents/INC-3").press("Run a triage")
    assert "INC-1" in page.text(".precedent")
    assert "Try RB-1 first" in page.text("[aria-labelledby=triage]")
    assert page.press("Not the same").text(".precedent") == ""


def test_a_ledger_that_does_not_verify_says_so(visit, memory):
    assert "Verified" in visit("/incidents/INC-1").text("[aria-labelledby=ledger]")
    with memory._database.write() as session:
        session.connection().exec_driver_sql("UPDATE ledger_entry SET actor = 'somebody else'")
    assert "Broken" in visit("/incidents/INC-1").text("[aria-labelledby=ledger]")


def test_merging_and_deleting(visit, memory):
    page = visit("/incidents/INC-2/delete")
    assert page.press("Preview", {"into": "INC-9"}).value("into") == "INC-9"
    assert page.press("Preview", {"into": "INC-1"}).press("Merge").url.path == "/incidents/INC-1"
    assert "is deleted" in visit("/incidents/INC-1/delete").press("Delete").text()
    assert memory.incidents.list().total == 0


def test_an_old_tab_cannot_delete_the_kept_incident_and_a_merge_is_undone(visit, memory):
    old_tab = visit("/incidents/INC-2/delete")
    preview = old_tab.press("Preview", {"into": "INC-1"})
    assert "INC-2’s service: search-api" in preview.text()
    merged = preview.press("Merge")
    assert "INC-2 was merged into INC-1" in old_tab.press("Delete").text()
    assert merged.press("Undo the merge").url.path == "/incidents/INC-2"
    assert memory.incidents.list().total == 2
