"""Commands take and show times in the user's zone."""

import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest


@pytest.fixture(autouse=True)
def in_los_angeles(private_environment, monkeypatch):
    monkeypatch.setenv("INCIDENT_MEMORY_TIMEZONE", "America/Los_Angeles")


def test_an_incident_that_started_twenty_minutes_ago_lasts_twenty_minutes(run):
    on_the_wall = datetime.now(ZoneInfo("America/Los_Angeles")) - timedelta(minutes=20)
    for incident, typed in (("INC-1", "20 minutes ago"), ("INC-2", f"{on_the_wall:%H:%M:%S}")):
        run("incident", "add", "Disk full", "--started-at", typed)
        assert "after 20 min" in run("incident", "resolve", incident).stderr


def test_times_are_shown_in_the_zone_and_json_stays_in_utc(run):
    added = run.json("incident", "add", "Disk full", "--started-at", "2026-03-01 18:00", "--resolved-at", "18:40")
    assert (added["started_at"], added["resolved_at"]) == ("2026-03-02T02:00:00Z", "2026-03-02T02:40:00Z")
    run("incident", "edit", "INC-1", "--event", "Paged", "--at", "17:55")
    shown = run("incident", "show", "INC-1").stdout
    assert "2026-03-01 18:00 PST" in shown
    assert "2026-03-01 17:55 PST" in shown
    assert "2026-03-01" in run("incident", "list").stdout
    assert "2026-03-01" in run("search", "Disk full").stdout


def test_a_date_is_the_same_date_in_every_zone_and_a_period_is_in_the_users_days(run):
    run("incident", "add", "A date", "--started-at", "2026-03-02")
    run("incident", "add", "Sunday evening", "--started-at", "2026-03-01 18:00")
    assert "2026-03-02\n" in run("incident", "show", "INC-1").stdout
    assert [each["id"] for each in run.json("incident", "list", "--since", "2026-03-02")["incidents"]] == ["INC-1"]
    assert run.json("review", "--since", "2026-03-02", "--until", "2026-03-03")["times"]["incidents"] == 1
    weeks = run.json("review", "--since", "2026-03-01", "--until", "2026-03-03")["weeks"]
    assert [(week["start"], week["incidents"]) for week in weeks] == [("2026-02-23", 1), ("2026-03-02", 1)]
    assert "(America/Los_Angeles)" in run("review").stdout


def test_an_item_is_overdue_by_the_users_today(run, monkeypatch):
    due = datetime.now(ZoneInfo("Pacific/Pago_Pago")).date()
    run("incident", "add", "Disk full")
    run("incident", "edit", "INC-1", "--action", "Rotate the logs", "--due", due)
    for zone, overdue in (("Pacific/Pago_Pago", 0), ("Pacific/Kiritimati", 1)):
        monkeypatch.setenv("INCIDENT_MEMORY_TIMEZONE", zone)
        assert run.json("review")["overdue"]["total"] == overdue


def test_a_start_in_the_future_is_refused_with_the_zone_that_was_assumed(run):
    assert "America/Los_Angeles" in run("incident", "add", "Early", "--started-at", "2999-01-01 10:00", status=2).stderr


def test_the_api_reads_a_time_without_an_offset_as_utc(client):
    added = client.post("/incidents", json={"title": "Disk full", "started_at": "2026-03-02 14:00"}).json()
    assert added["started_at"] == "2026-03-02T14:00:00Z"


def test_without_the_setting_the_zone_is_the_machines(monkeypatch):
    monkeypatch.delenv("INCIDENT_MEMORY_TIMEZONE")
    command = [sys.executable, "-c", "from incident_memory.cli.root import app; app()", "incident", "add", "Disk full"]
    command += ["--started-at", "2026-03-02 14:00", "--json"]
    printed = subprocess.check_output(command, env=os.environ | {"TZ": "Asia/Tokyo"})
    assert json.loads(printed)["started_at"] == "2026-03-02T05:00:00Z"
