"""Which sentences become the cause and the fix. The documents are invented."""

import json

import pytest

from incident_memory.documents.context import Context
from incident_memory.sources.writeups.postmortem import candidate_sentences, read_postmortem

CAUSE = "The outage was caused by a migration that accidentally dropped an index."
FIX = "We rolled back the migration, and checkout recovered."
STORY = f"# Checkout was slow on 2026-03-02\n\nCustomers saw timeouts at checkout. {CAUSE} {FIX}\n"


def read(text):
    return read_postmortem(text, "outage.md", Context()).incident


def test_prose_gives_its_cause_and_fix_as_inferred_with_their_sentences():
    incident = read(STORY)
    assert (incident.root_causes, incident.fix) == ([CAUSE], FIX)
    bases = [(incident.basis[name].how, incident.basis[name].quote) for name in ("root_causes", "fix")]
    assert bases == [("inferred", CAUSE), ("inferred", FIX)]


def test_a_section_that_holds_the_fact_wins_and_is_stated():
    incident = read(f"{STORY}\n## Root cause\n\nNo review of migrations.\n\n## Resolution\n\nWe rebuilt the index.")
    assert (incident.root_causes, incident.fix) == (["No review of migrations."], "We rebuilt the index.")
    assert {incident.basis[name].how for name in ("root_causes", "fix")} == {"stated"}


def test_a_section_in_another_language_is_taken_at_its_word():
    incident = read(
        "# Störung\n\n## Ursache\n\nDas Zertifikat war abgelaufen.\n\n## Behebung\n\nWir haben es erneuert."
    )
    assert (incident.root_causes, incident.fix) == (["Das Zertifikat war abgelaufen."], "Wir haben es erneuert.")


def test_a_resolution_section_that_tells_the_damage_gives_way_to_the_fix():
    assert read(f"{STORY}\n## Resolution\n\nAbout 300 orders were late.").fix == FIX


@pytest.mark.parametrize("heading", ["Summary", "Root cause", "Resolution"])
@pytest.mark.parametrize(
    "text",
    [
        "We received emails from many of you, and we're very sorry for the trouble this caused.",
        "No data was lost due to this incident.",
        "We will roll back faster, because this was caused by a slow pipeline.",
        "*Describe what caused the outage and how it was fixed*",
        "- [Root cause of the bug](#cause)\n- [How we reverted it](#fix)",
    ],
)
def test_an_apology_a_plan_a_prompt_or_a_contents_list_is_no_fact(heading, text):
    incident = read(f"# Mail on 2026-03-02\n\nMail was late.\n\n## {heading}\n\n{text}")
    assert (incident.root_causes, incident.fix) == ([], None)


def test_an_attempt_in_vain_and_an_action_item_are_no_fix():
    text = (
        "# Mail\n\nWe restarted the relay, but that did not help.\n\n## Action items\n\n- Restart the relay to fix it"
    )
    assert read(text).fix is None


def test_candidates_are_offered_best_first():
    candidates = candidate_sentences(STORY, Context(), most=2)
    assert [(best[0], len(best)) for best in (candidates["cause"], candidates["fix"])] == [(CAUSE, 2), (FIX, 2)]


def imported(memory, update, status):
    updates = [{"body": update, "status": status, "created_at": "2026-03-02T10:30:00Z"}]
    record = {"title": "Slow pages", "started_at": "2026-03-02T10:00:00Z", "updates": updates}
    memory.imports.upload("status.json", json.dumps([record]).encode())
    return memory.incidents.list().incidents[0]


@pytest.mark.parametrize(
    "update",
    [
        "The degradation has been mitigated. We are monitoring to ensure stability.",
        "A fix has been implemented and we are monitoring the results.",
        "We've applied a mitigation to fix the issues with slow pages.",
        "We have identified the root cause and are working on a fix.",
    ],
)
def test_the_mere_news_of_a_fix_is_no_fix(memory, update):
    incident = imported(memory, update, "monitoring")
    assert (incident.root_causes, incident.fix) == ([], None)


def test_a_closing_update_gives_the_cause_and_the_fix(memory):
    incident = imported(memory, f"This incident has been resolved. {CAUSE} {FIX}", "resolved")
    assert (incident.root_causes, incident.fix) == ([CAUSE], FIX)
    assert [incident.basis[name].how for name in ("fix", "started_at")] == ["inferred", "stated"]


def test_the_fix_is_not_given_as_a_cause_too():
    fix = "Increased the memory limit of the indexer from 2Gi to 4Gi"
    incident = read(
        "# Search down\n\n- **Identified**: The indexer restarted with error `OOMKilled` causing search to go down\n"
        f"\n- **Resolution**:\n  - {fix}\n"
    )
    assert incident.fix == fix
    assert "memory limit" not in " ".join(incident.root_causes)
