"""An import and a draft from notes read the same times from the same invented text."""

from datetime import UTC, timedelta

import pytest

from incident_memory.documents.context import Context
from incident_memory.postmortems.notes import read_notes
from incident_memory.sources.writeups.postmortem import read_postmortem


def imported(text):
    return read_postmortem(text, "mail.md", Context()).incident


def noted(text):
    return read_notes(text, "mail.md")


def minute(at):
    return at and f"{at.astimezone(UTC):%d %H:%M}"


@pytest.mark.parametrize("read", [imported, noted])
@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("Mail failed between 13:20 and 16:05 UTC.", "26 13:20", "26 16:05"),
        ("Mail failed between 13.20 and 16.05 UTC.", "26 13:20", "26 16:05"),
        ("Mail was down from 23:30 until 00:15 UTC.", "26 23:30", "27 00:15"),
        ("Mail was down 11:30-1:15 pm UTC.", "26 11:30", "26 13:15"),
        ("The outage began at 09:00 JST and ended at 09:40.", "26 00:00", "26 00:40"),
        ("At 10:10 we deployed. Mail was back online at 10:13.", "26 10:10", "26 10:13"),
        ("At 10:10 we deployed. Mail was down for eleven minutes.", "26 10:10", "26 10:21"),
        ("At 10:10 we deployed. Mail was down for more than three hours.", "26 10:10", None),
        ("Errors are handled in business hours, 09:00-17:00.\n## Log\n18:00 Alert fires", "26 18:00", None),
        (
            "Mail was down for 16 minutes.\n## Log\n09:17 Deploy\n09:40 Alert fires\n09:56 Restarted",
            "26 09:40",
            "26 09:56",
        ),
        ("## Log\n10:00 Alert fires\n10:30 Mail is back up\n15:00 Incident closed", "26 10:00", "26 10:30"),
        ("## Log\n10.00 Alert fires\n10.30 Queue drained, resolved", "26 10:00", "26 10:30"),
        ("## Log\n00:20 Back to normal\n23:55 Restarted\n23:40 Alert fires", "26 23:40", "27 00:20"),
        ("## Log\n18:00 Back to normal\n12:00 Restarted\n07:00 Alert fires", "26 07:00", "26 18:00"),
        (
            "Time zone: Europe/Prague\n## Log\n02:40 Alert fires\n02:10 Restarted\n02:25 Recovered",
            "26 00:40",
            "26 01:25",
        ),
        ("Time zone: Europe/Prague\n## Log\n02:20 Paged\n02:15 Alert fires\n02:25 Recovered", "26 00:15", "26 00:25"),
    ],
)
def test_the_start_and_the_end_are_read(read, text, start, end):
    incident = read(f"# Mail\nDate: 2025-10-26\n\n{text}")
    assert (minute(incident.started_at), minute(incident.resolved_at)) == (start, end)


def test_a_length_beside_a_mere_date_invents_no_end():
    incident = imported("# Mail\n\nDate: 2025-10-26\n\nWe had about two hours of downtime.")
    assert (incident.started_date_only, incident.resolved_at) == (True, None)
    assert incident.time_to_resolve == timedelta(hours=2)


def test_the_events_date_wins_over_that_of_publication():
    incident = imported("# Mail\n\nDate: 2025-11-03\n\nOn 26 October 2025 mail was unavailable.")
    assert f"{incident.started_at:%F}" == "2025-10-26"


def test_a_labelled_time_is_stated_and_a_logged_one_inferred():
    basis = imported("# Mail\n\nStart: 2025-10-26 10:00 UTC\n\n## Timeline\n- 10:30 Mail recovered").basis
    assert [(basis[name].how, basis[name].quote) for name in ("started_at", "resolved_at")] == [
        ("stated", "2025-10-26 10:00 UTC"),
        ("inferred", "Mail recovered"),
    ]
