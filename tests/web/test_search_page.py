import random
import re
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID
from zlib import compress

import pytest
from sqlmodel import select

from incident_memory.model.base import utc_now
from incident_memory.model.search import LINK_LASTS, MAX_QUERY
from incident_memory.store.tables.search import SavedSearchRow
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


def test_nothing_of_a_search_is_in_its_addresses(search):
    page = search(ALERT, service="payments-api", severity="SEV2")
    for each in (page, page.follow("Link to this search"), page.press("Worked"), page.press("Not the same")):
        assert re.fullmatch(r"[\w-]{22}", each.url.params["s"])
        assert set(each.url.params) <= {"s", "incident", "different"}


def test_a_query_typed_into_the_address_is_answered_and_gets_an_opaque_link(visit):
    packed = urlsafe_b64encode(compress(ALERT.encode())).decode()
    for page in (visit("/", q=ALERT), visit("/", z=packed)):
        shared = page.follow("Link to this search")
        assert (page.text("h1"), shared.value("q"), list(shared.url.params)) == ("Seen before", ALERT, ["s"])


def test_a_link_ends_after_its_lifetime_and_its_text_goes(search, visit, memory, monkeypatch):
    link = search(f"{ALERT} zanzibar").url.params["s"]
    later = utc_now() + LINK_LASTS
    monkeypatch.setattr("incident_memory.memory.searches.utc_now", lambda: later)
    assert (visit("/", s=link).status, visit("/", s=link[:-3]).status) == (404, 404)
    search(ALERT)
    with memory._database.read() as session:
        assert session.exec(select(SavedSearchRow.text)).all() == [ALERT]


def test_a_store_that_cannot_be_written_is_still_searched(search, memory):
    with memory._database.write() as session:
        if session.bind.name == "postgresql":
            session.connection().exec_driver_sql("LOCK TABLE saved_search")
        page = search(ALERT)
    assert (page.text("h1"), page.url.query, "has no link" in page.text()) == ("Seen before", b"", True)


def test_the_longest_paste_has_a_link_and_can_be_acted_on(search, memory):
    text = f"{ALERT}\n{noise(MAX_QUERY - 40)}"
    page = search(text).follow("Link to this search")
    assert "Worked on INC-3" in page.press("Worked").text("#RB-1")
    assert memory.incidents.get("INC-3").description == text


@pytest.mark.parametrize(("text", "said"), [(" ", "is empty"), ("the a of", "common words"), ("x" * 70_000, "longer")])
def test_a_paste_that_cannot_be_searched_comes_back_with_the_reason(search, text, said):
    page = search(text)
    assert (page.status, page.value("q").strip()) == (422, text.strip())
    assert said in page.text("#q-error")


def test_an_old_link_that_was_cut_off_or_unpacks_to_too_much_is_refused(visit):
    whole = urlsafe_b64encode(compress(noise(900).encode())).decode()
    for packed in (whole[:-9], "%é", urlsafe_b64encode(compress(b"a" * 2_000_000)).decode()):
        page = visit("/", z=packed)
        assert (page.status, "link is incomplete" in page.text()) == (422, True)


def test_a_secret_in_the_paste_reaches_neither_the_link_nor_the_incident(search, memory):
    page = search(f"{ALERT}\nurl=postgres://app:s3cr3tpw@db/pay")
    page.press("Worked")
    assert "postgres://app" in memory.incidents.get("INC-3").description
    assert "s3cr3tpw" not in f"{page.url} {page.response.text} {memory.incidents.get('INC-3')}"
    assert "s3cr3tpw" not in memory.searches.saved(page.url.params["s"]).text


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


def test_worked_counts_once_after_a_reload_a_second_paste_or_in_another_tab(search, memory):
    first, other_tab = search(ALERT), search(ALERT)
    first.press("Worked")
    pasted_again = search(ALERT)
    assert pasted_again.text('#RB-1 [aria-pressed="true"]') == "Worked"
    for page in (first, other_tab, pasted_again):
        assert "already stands" in page.press("Worked").text("body")
    assert (memory.incidents.list().total, memory.runbooks.get("RB-1").worked) == (3, 2)


def test_the_page_that_was_undone_can_record_the_outcome_anew(search, memory):
    page = search(ALERT)
    page.press("Worked").press("Undo")
    page.press("Worked")
    assert memory.runbooks.get("RB-1").worked == 2


def test_another_button_corrects_the_outcome_and_a_second_attempt_is_apart(search, memory):
    corrected = search(ALERT).press("Worked").press("Failed")
    assert (memory.runbooks.get("RB-1").worked, memory.runbooks.get("RB-1").failed) == (1, 1)
    for _ in range(2):
        corrected.press("This time: failed")
    assert memory.runbooks.get("RB-1").failed == 2
    assert memory.ledger.verify().ok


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
    assert marked.press("Take back").text("h1") == "Seen before"


def test_the_search_and_the_incident_opened_from_it_lead_with_cause_fix_and_steps(search):
    page = search(ALERT)
    for each in (page, page.press("Open an incident"), search(ALERT)):
        assert all(words in each.text(".verdict .lead") for words in ("A batch job", "Ended the job", "End the idle"))


def test_a_rejected_match_stays_hidden_on_the_incident_and_each_page_offers_the_way_back(search, visit):
    paste = f"{ALERT}\nmost charges fail"
    opened = search(paste).press("Not the same").press("Open an incident")
    for page in (opened, search(paste)):
        assert (page.text(".precedent"), "INC-1 is marked as not the same" in page.text(".verdict")) == ("", True)
    assert "INC-1 is not the same as INC-3" in visit("/marks").text()
    assert "INC-1" in opened.press("Take back").text(".precedent")
    search(paste).press("Same")
    assert "No match is marked" in visit("/marks").press("Take back").text()
