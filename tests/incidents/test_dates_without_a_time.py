import pytest

from incident_memory import IncidentMemory
from incident_memory.model.dates import first_release_flags
from incident_memory.model.incident import NewIncident

MIDNIGHT = "2026-03-02T00:00:00Z"


def test_a_date_keeps_its_timestamp_is_flagged_and_gives_no_duration(client):
    sent = {
        "started_at": "2026-03-02",
        "resolved_at": "2026-03-02T09:00Z",
        "timeline": [{"at": "2026-03-02", "text": "x"}],
    }
    client.post("/incidents", json={"title": "Disk full", **sent})
    stored, (listed,) = client.get("/incidents/INC-1").json(), client.get("/incidents").json()["incidents"]
    assert (stored["started_at"], stored["started_date_only"], stored["resolved_date_only"]) == (MIDNIGHT, True, False)
    assert (listed["started_date_only"], listed["minutes_to_resolve"]) == (True, None)
    again = client.patch("/incidents/INC-1", json={"timeline": stored["timeline"], "fix": "Cleared"}).json()
    assert again["timeline"][0]["date_only"]
    assert again["started_date_only"]


def test_a_real_midnight_is_a_time_also_in_place_of_its_date(memory):
    memory.incidents.add("Disk full", started_at="2026-03-02", resolved_at="2026-03-02T09:00Z")
    memory.incidents.edit("INC-1", started_at=MIDNIGHT)
    assert memory.incidents.list().incidents[0].minutes_to_resolve == 540


def test_an_incident_may_end_on_the_date_of_its_start(memory):
    incident = memory.incidents.add("Disk full", started_at="2026-03-02T14:00Z", resolved_at="2026-03-02")
    assert (incident.resolved_date_only, incident.time_to_resolve) == (True, None)


def test_a_sheet_of_dates_and_lengths_keeps_its_lengths_and_invents_no_end(memory):
    memory.imports.upload("log.csv", b"title,date,minutes\nDisk full,2026-03-02,45\n")
    (listed,) = memory.incidents.list().incidents
    assert (listed.started_date_only, listed.resolved_at, listed.minutes_to_resolve) == (True, None, 45)
    assert memory.review.report(since="2026-03-01", until="2026-03-09").weeks[-1].minutes_lost == 45


def test_dates_and_midnights_survive_an_export(run, new_store, memory):
    memory.incidents.add("A date", started_at="2026-03-02")
    memory.incidents.add("A midnight", started_at=MIDNIGHT)

    with IncidentMemory(new_store()) as other:
        other.imports.upload("export.jsonl", run("export").stdout.encode())
        assert [other.incidents.get(each).started_date_only for each in ("INC-1", "INC-2")] == [True, False]


@pytest.mark.parametrize(
    ("end", "entry", "flags"),
    [
        (None, "2026-03-03T00:00:00Z", [True, False, True]),
        ("2026-03-04T00:00:00Z", "2026-03-02T15:00:00Z", [True, True, False]),
        (None, "2026-03-02T00:20:00Z", [False, False, False]),
        ("2026-03-02T06:00:00Z", None, [False, False, False]),
    ],
)
def test_a_midnight_of_the_first_release_is_a_date_unless_times_stand_around_it(end, entry, flags):
    old = dict(NewIncident(title="Old", started_at=MIDNIGHT, resolved_at=end)) | {
        "timeline": [{"at": entry, "text": "x"}]
    }
    assert NewIncident(**old | first_release_flags(old)).date_flags == flags
