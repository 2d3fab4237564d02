"""Pages take and show times in the browser's zone."""

from datetime import UTC, datetime

import pytest

from incident_memory.web.zones import COOKIE


@pytest.fixture(autouse=True)
def in_los_angeles(site):
    site.cookies.set(COOKIE, "America/Los_Angeles")


def test_a_page_shows_times_in_the_browsers_zone_and_names_it(history, visit, memory):
    memory.live.step("INC-1", "triage")
    page = visit("/incidents/INC-1")
    assert "2 Mar 2026, 06:05 PST" in page.text()
    assert "06:09" in page.text(".timeline")
    assert "UTC" not in page.text()
    assert page.text("footer") == "Times are in America/Los_Angeles."


@pytest.mark.parametrize("cookie", ["Mars/Olympus", "../zone", "America", ""])
def test_a_zone_that_is_not_known_gives_way_to_the_setting(site, visit, cookie):
    site.cookies.set(COOKIE, cookie)
    assert visit("/incidents").text("footer") == "Times are in UTC."


def test_the_one_pager_cites_times_in_the_readers_zone(memory, visit):
    memory.incidents.add(
        "Checkout is down", logs=[{"at": "2026-03-02T14:05:00Z", "text": "ERROR no space left on device"}]
    )
    memory.triage.run("INC-1", offline=True)
    assert "log, 06:05:00 PST" in visit("/incidents/INC-1").text("cite")


def test_a_date_is_shown_and_kept_as_that_date(memory, visit):
    memory.incidents.add("Disk full", started_at="2026-03-02")
    assert visit("/incidents/INC-1/edit").value("started_at") == "2026-03-02"
    assert "Started on 2 Mar 2026" in visit("/incidents/INC-1").text()
    assert "2 Mar 2026" in visit("/incidents").text("time")


def test_a_form_is_read_in_the_zone_it_was_shown_in_and_untouched_times_stay(history, site, visit, memory):
    before, form = memory.incidents.get("INC-1"), visit("/incidents/INC-1/edit")
    site.cookies.set(COOKIE, "Asia/Tokyo")
    form.press("Save", {"resolved_at": "07:00", "timeline.text": ["Paged thrice.", ""]})
    after = memory.incidents.get("INC-1")
    assert after.resolved_at == datetime(2026, 3, 2, 15, tzinfo=UTC)
    assert (after.started_at, after.timeline[0].at) == (before.started_at, before.timeline[0].at)


def test_an_unclear_time_is_questioned_beside_its_field(visit):
    page = visit("/incidents/new").press("Open the incident", {"title": "Disk full", "started_at": "2026-03-08 02:30"})
    assert page.status == 422
    assert "does not exist in America/Los_Angeles" in page.text("#f-started_at-error")


def test_a_form_with_a_relative_time_that_is_sent_twice_opens_one_incident(memory, visit):
    form = visit("/incidents/new")
    for _ in range(2):
        form.press("Open the incident", {"title": "Disk full", "started_at": "20 minutes ago"})
    assert memory.incidents.list().total == 1


def test_setting_the_status_in_the_form_ends_the_incident(memory, visit):
    memory.incidents.add("Disk full")
    memory.live.step("INC-1", "triage")
    page = visit("/incidents/INC-1/edit").press("Save", {"status": "resolved"})
    assert memory.incidents.get("INC-1").resolved_at
    assert "State:" not in page.text()
