"""Other tools' exports. The samples are invented, in each tool's shape."""

import json
from pathlib import Path

import pytest

EXPORTS = Path(__file__).parent / "exports"
LEDGER, MEMORY = "Ledger writes timing out|ledger-db", "Thumbnail workers out of memory"
READINGS = {
    "pagerduty/rest-incidents-page-1.json": [
        f"{LEDGER}|P1|03-13 02:14:07|03-13 03:01:30",
        "Ledger replica lagging|ledger-db|-|03-13 02:16:00|03-13 02:20:00",
    ],
    "pagerduty/rest-incidents-page-2.json": ["Bounce rate rising|mail-relay|-|03-14 11:00:00|open"],
    "pagerduty/export-advanced.csv": [
        f"{LEDGER}|-|03-13 02:14:07|03-13 03:01:30",
        'Relay says "try later", queue grows|mail-relay|-|03-15 11:00:00|open',
    ],
    "pagerduty/export-analytics.csv": [f"{LEDGER}|P1|03-13 02:14:07|03-13 03:01:30"],
    "pagerduty/rest-notes.json": [],
    "pagerduty/rest-log-entries.json": [],
    "opsgenie/alerts.json": [
        f"{MEMORY}|thumbnailer|P2|02-02 08:00:00|02-02 08:45:00",
        f"{MEMORY}|-|P3|02-09 08:00:00|open",
    ],
    "opsgenie/incidents.json": ["Uploads rejected in one region|-|P1|02-03 12:30:00|resolved"],
    "opsgenie/alerts.csv": [f"{MEMORY}|-|-|02-02 08:00:00|resolved"],
    "incident-io/incidents.json": [
        "Login codes not delivered|auth-gateway|Critical|01-20 06:10:00|01-20 07:25:00",
        "Odd spike in sign-ups|-|-|01-23 10:00:00|open",
    ],
    "statuspage/incidents.json": [
        "Looking into slow exports|-|none|02-20 17:00:00|open",
        "Tracking pages unavailable|Tracking|major|02-15 01:30:00|02-15 02:40:00",
    ],
    "jira/export.csv": [
        "Invoices sent twice|billing-worker|Highest|03-05 00:07:00|03-05 14:22:00",
        "Search index stale|search-indexer|Medium|03-09 12:30:00|open",
    ],
    "servicenow/incident-cp1252.csv": [
        "Café tills offline – card reader|till-sync|1 - Critical|01-15 23:50:00|01-16 00:35:00",
        "Price feed shows €0|-|3 - Moderate|01-18 08:00:00|open",
    ],
    "servicenow/incident-labels-day-first.csv": [
        "VPN drops hourly|vpn-edge|2 - High|02-03 07:15:00|resolved",
        "Badge readers slow|door-control|5 - Planning|02-25 19:00:00|open",
    ],
    "github/issues.json": [
        "Nightly backup skipped|-|-|02-27 05:00:00|open",
        "Webhooks delayed by 40 minutes|hook-sender|sev2|02-11 13:05:00|resolved",
    ],
}


def imported(memory, *names, **options):
    memory.imports.paths(*(EXPORTS / name for name in names), **options)
    lines = map(json.loads, memory.imports.export())
    return [memory.incidents.get(line["id"]) for line in lines if line["kind"] == "incident"]


def reading(incident):
    end = f"{incident.resolved_at:%m-%d %H:%M:%S}" if incident.resolved_at else incident.status
    facts = (incident.title, incident.service, incident.severity_raw, f"{incident.started_at:%m-%d %H:%M:%S}", end)
    return "|".join(fact or "-" for fact in facts)


@pytest.mark.parametrize("name", READINGS)
def test_each_export_gives_its_reading(memory, name):
    assert [reading(incident) for incident in imported(memory, name, private=True)] == READINGS[name]


def test_importing_all_of_them_again_changes_nothing(memory):
    memory.imports.paths(EXPORTS)
    before = list(memory.imports.export())
    report = memory.imports.paths(EXPORTS)
    assert (report.created, report.updated) == (0, 0)
    assert list(memory.imports.export()) == before


def test_pagerdutys_reports_replies_and_log_make_one_incident(memory):
    [ledger] = [each for each in imported(memory, "pagerduty") if each.external_id == "Q1LEDGER00001"]
    assert ledger.severity_raw == "P1"
    assert [f"{entry.at:%H:%M:%S}" for entry in ledger.timeline] == ["02:14:07", "02:40:00", "03:01:30"]
    assert ledger.timeline[1].text == "Killed the blocking vacuum; writes recover."


def test_jiras_repeated_columns_and_semicolons_are_kept(memory):
    first, second = imported(memory, "jira/export.csv")
    assert [entry.text for entry in first.timeline] == ["Paused the job; checking locks; back soon"]
    assert (first.labels, first.root_causes) == (["duplicates"], ["Two schedulers ran at once"])
    assert (second.labels, len(second.timeline)) == (["search", "cache", "service:catalog-api"], 2)


def test_servicenows_formula_guard_is_dropped(memory):
    assert imported(memory, "servicenow/incident-cp1252.csv")[0].fix.startswith("- Renewed the certificate")


def test_a_postmortem_inside_a_record_is_read(memory):
    _, issue, _, page = imported(memory, "github", "statuspage")
    assert issue.root_causes == ["One slow consumer held the queue."]
    assert [action.text for action in issue.action_items] == ["Add a queue age alert"]
    assert page.root_causes == ["A cache flush overloaded the database."]
    assert [entry.kind for entry in page.timeline] == ["investigation", "resolution", "note"]


def test_a_drill_and_a_private_incident_are_skipped_and_named(memory):
    report = memory.imports.paths(EXPORTS / "incident-io")
    assert [(skipped.reason.partition(";")[0], skipped.failed) for skipped in report.skipped] == [
        ("INC-32 is private", False),
        ("INC-33 is a drill (mode test)", False),
    ]
    assert report.created == 1


def chat_of(memory, *names):
    return imported(memory, *names, incident=memory.incidents.add("Parcel API errors").id)[0]


def test_a_slack_channel_becomes_chat_and_timeline(memory):
    incident = chat_of(memory, "slack/export")
    assert [f"{said.at:%d %H:%M}" for said in incident.chat] == ["10 09:05", "10 09:08", "10 09:20", "12 01:30"]
    assert incident.chat[1].text.startswith("@here @On-call B pool < 2 & falling")
    assert (incident.chat[2].author, incident.chat[2].text) == ("On-call B", "Rolling back; the log prints &lt;nil&gt;")
    assert "connection pool exhausted" in incident.timeline[0].text
    assert memory.imports.paths(EXPORTS / "slack/export", incident=incident.id).unchanged == 1


@pytest.mark.parametrize(
    ("name", "channel"), [("12-slack-unflagged-names", "inc-störung"), ("13-slack-rezipped", "inc-routes")]
)
def test_odd_slack_zips_are_read(memory, name, channel):
    incident = memory.incidents.add("Routes")
    report = memory.imports.paths(EXPORTS / f"slack/{name}.zip", incident=incident.id, channel=channel)
    assert report.skipped == []
    assert [f"{said.at:%m-%d %H:%M}" for said in memory.incidents.get(incident.id).chat] == ["04-01 10:00"]


def test_messages_by_unknown_authors_are_kept(memory):
    incident = chat_of(memory, "slack/14-slack-unknown-authors.json", "slack/export/users.json")
    assert [said.author for said in incident.chat] == ["Slackbot", "Partner C", "B0CI", "On-call A"]


def test_a_channel_without_an_incident_names_the_option(memory):
    report = memory.imports.paths(EXPORTS / "slack/export")
    assert report.created == 0
    assert "--incident" in report.skipped[0].reason
