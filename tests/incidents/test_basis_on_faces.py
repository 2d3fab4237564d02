"""A value that was only inferred is never shown as a fact."""

import pytest

from tests.web.visitor import Page

TITLE = "Card authorisations time out at the processor"
CAUSE, QUOTE = "The pool was exhausted by a batch job.", "At noon a batch job took every connection."
FACTS = {"root_causes": [CAUSE], "fix": "We ended the job.", "service": "payments-api"}


@pytest.fixture(params=["inferred", "stated"])
def is_inferred(request, happened):
    basis = {
        name: {"how": request.param, "quote": QUOTE} for name in ("root_causes", "fix", "started_at", "resolved_at")
    }
    for days in (9, 3):
        happened(TITLE, days, **FACTS, basis=basis)
    return request.param == "inferred"


@pytest.mark.parametrize(
    ("command", "phrases"),
    [
        (["incident", "show", "INC-1"], ["Cause (inferred)", "Fix (inferred)", "Started (inferred)", QUOTE]),
        (["search", TITLE], ["Cause (inferred)", "Fix (inferred)", "30 min (inferred)", QUOTE]),
        (["triage", "INC-2"], ["Cause (inferred)", "Rule out the inferred cause of INC-1"]),
        (["review"], ["Cause (inferred)", "Last fix (inferred)"]),
    ],
)
def test_a_command_says_what_is_inferred_and_only_that(run, is_inferred, command, phrases):
    printed = " ".join(run(*command).stdout.split())
    assert [phrase in printed for phrase in phrases] == [is_inferred] * len(phrases)


@pytest.mark.parametrize("path", ["/incidents/INC-1", f"/?q={TITLE}", "/review"])
def test_a_page_says_what_is_inferred_with_its_sentence(client, is_inferred, path):
    page = Page(client, client.get(f"http://127.0.0.1{path}"))
    assert ("Inferred" in page.text(".basis")) is is_inferred
    assert QUOTE in page.text(".basis") or not is_inferred


def test_the_lead_and_the_review_carry_the_basis(client, is_inferred):
    expected = {"how": "inferred" if is_inferred else "stated", "quote": QUOTE}
    failure = client.get("/review").json()["repeats"]["items"][0]
    assert client.post("/search", json={"text": TITLE}).json()["lead"]["basis"]["root_causes"] == expected
    assert failure["causes"][0]["basis"] == failure["last_fix_basis"] == expected


def test_a_draft_asks_about_an_inferred_cause(memory, is_inferred):
    internal = memory.postmortems.draft("INC-2").markdown
    customer = memory.postmortems.draft("INC-2", audience="customer").markdown
    assert ("The cause below was inferred" in internal) is is_inferred
    assert (f"Cause (inferred): {CAUSE}" in internal) is is_inferred
    assert (f"- {CAUSE}" in customer) is not is_inferred


def test_a_fix_taken_from_an_imported_timeline_is_inferred(memory, happened):
    entry = {"kind": "mitigation", "text": "Rolled back the deploy."}
    happened(TITLE, timeline=[entry], source="history.csv")
    basis = memory.incidents.list().incidents[0].basis["fix"]
    assert (basis.how, basis.quote) == ("inferred", entry["text"])
