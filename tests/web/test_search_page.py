import random
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID
from zlib import compress

import pytest

from incident_memory.model.search import MAX_QUERY
from tests.web.visitor import ALERT

pytestmark = pytest.mark.usefixtures("history")


def noise(length):
    """Request ids, which do not compress and which the search passes over."""
    chance = random.Random(1)
    return "\n".join(str(UUID(bytes=chance.randbytes(16))) for _ in range(length // 37))


@pytest.fixture
def search(visit):
    return lambda text, **more: visit("/").press("Search", {"q": text, **more})


def test_the_verdict_comes_first_then_the_precedent_with_its_evidence(search):
    page = search(ALERT)
    assert page.text("h1") == "Seen before"
    assert "502" in page.text(".precedent mark")
    assert "A batch job exhausted the connection pool. Ended the job's sessions." in page.text(".precedent dd")
    assert {"Wording", "Service", "Signature", "Severity", "Recency"} <= set(page.text(".fingerprint dt").split())
    assert "Worked 1 of 1" in page.text("#RB-1")


def test_what_is_merely_nearest_is_not_shown_as_a_precedent(search):
    page = search("printer on the third floor jams, toner leaks, index cards everywhere")
    assert (page.text("h1"), page.text(".precedent")) == ("No precedent", "")
    assert "Nearest, not a precedent Search index is stale" in page.text()


@pytest.mark.parametrize("text", [ALERT, f"{ALERT}\n" + "  at com.shop.Größe.charge(Pay.java:12)\n" * 900])
def test_a_search_has_a_link_that_gives_the_same_search(search, text):
    page = search(text, service="payments-api")
    shared = page.follow("Link to this search")
    assert (shared.value("q"), shared.value("service"), shared.url) == (text, "payments-api", page.url)


def test_a_paste_too_long_for_a_link_is_answered_and_can_be_acted_on(search, memory):
    text = f"{ALERT}\n{noise(MAX_QUERY - 40)}"
    page = search(text)
    assert "too long for a link" in page.text()
    assert "Worked on INC-3" in page.press("Worked").text("#RB-1")
    assert memory.incidents.get("INC-3").description == text


@pytest.mark.parametrize(("text", "said"), [(" ", "is empty"), ("the a of", "common words"), ("x" * 70_000, "longer")])
def test_a_paste_that_cannot_be_searched_comes_back_with_the_reason(search, text, said):
    page = search(text)
    assert (page.status, page.value("q").strip()) == (422, text.strip())
    assert said in page.text("#q-error")


def test_a_link_that_was_cut_off_or_unpacks_to_too_much_is_refused(search, visit):
    whole = search(f"{ALERT}\n{noise(900)}").url.params["z"]
    for packed in (whole[:-9], "%é", urlsafe_b64encode(compress(b"a" * 2_000_000)).decode()):
        page = visit("/", z=packed)
        assert (page.status, "link is incomplete" in page.text()) == (422, True)


def test_a_secret_in_the_paste_reaches_neither_the_link_nor_the_incident(search, memory):
    page = search(f"{ALERT}\nurl=postgres://app:s3cr3tpw@db/pay")
    page.press("Worked")
    assert "postgres://app" in memory.incidents.get("INC-3").description
    assert "s3cr3tpw" not in f"{page.url} {page.response.text} {memory.incidents.get('INC-3')}"


def test_one_click_opens_an_incident_and_moves_the_rating(search, memory):
    page = search(ALERT, severity="SEV2").press("Failed")
    opened, outcome = memory.incidents.get("INC-3"), memory.runbooks.get("RB-1").outcomes[-1]
    assert (opened.title, opened.service, opened.severity, opened.status) == (ALERT, "payments-api", "SEV2", "open")
    assert (outcome.incident_id, outcome.outcome) == ("INC-3", "failed")
    assert f"Rating 1229 → {outcome.new_rating:.0f}" in page.text("#RB-1")


def test_clicks_at_the_same_moment_record_one_outcome_on_one_incident(search, memory):
    page = search(ALERT)
    with ThreadPoolExecutor(4) as pool:
        assert {each.status for each in pool.map(page.press, ["Worked"] * 4)} == {200}
    assert (memory.incidents.list().total, memory.runbooks.get("RB-1").worked) == (3, 2)
    assert memory.ledger.verify().ok


def test_an_outcome_can_be_undone_and_told_anew(search, memory):
    undone = search(ALERT).press("Worked").press("Undo")
    assert memory.runbooks.get("RB-1").worked == 1
    undone.press("Worked")
    assert (memory.incidents.list().total, memory.runbooks.get("RB-1").worked) == (3, 2)


def test_an_old_page_does_not_bring_back_the_incident_it_opened(search, memory):
    page = search(ALERT)
    page.press("Open an incident")
    memory.incidents.delete("INC-3")
    assert (page.press("Open an incident").status, memory.incidents.list().total) == (409, 2)


@pytest.mark.parametrize(("typed", "incident"), [({}, "INC-3"), ({"on": ""}, "INC-4")])
def test_the_outcome_goes_to_the_incident_that_was_just_paged_unless_told_otherwise(search, memory, typed, incident):
    memory.incidents.add(f"{ALERT} again", service="payments-api")
    search(ALERT).press("Partial", typed)
    assert memory.runbooks.get("RB-1").outcomes[-1].incident_id == incident


def test_that_incident_is_found_behind_closer_precedents_too(search, memory):
    paged = memory.incidents.add("PaymentsHighErrorRate", description=ALERT, service="payments-api").id
    for place in ("checkout", "renewal", "refund"):
        memory.incidents.resolve(memory.incidents.add(f"{ALERT} at {place}", service="payments-api").id)
    assert paged not in [match.incident.id for match in memory.search(ALERT).matches]
    search(ALERT).press("Worked")
    assert memory.runbooks.get("RB-1").outcomes[-1].incident_id == paged


def test_not_the_same_changes_the_answer_and_can_be_taken_back(search):
    marked = search(ALERT).press("Not the same")
    assert (marked.text("h1"), "INC-1 is marked as not the same" in marked.text()) == ("No precedent", True)
    assert marked.press("No, it is the same").text("h1") == "Seen before"
