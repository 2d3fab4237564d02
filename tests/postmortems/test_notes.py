import json

import pytest

from incident_memory.errors import InvalidInputError
from incident_memory.postmortems.notes import read_notes
from tests.postmortems.samples import INCIDENT, NOTES

CLEAN = NOTES.read_text("utf-8")


def read(text):
    return read_notes(text, "notes.md")


def times(log, date="2026-03-02"):
    return [f"{entry.at:%d %H:%M}" for entry in read(f"# T\nDate: {date}\n## Log\n{log}").timeline]


def test_notes_that_run_past_midnight_are_read_whole():
    told = read(CLEAN)
    assert (str(told.started_at), str(told.resolved_at)) == ("2026-03-02 23:31:00+00:00", "2026-03-03 00:18:00+00:00")
    assert told.impact == "1,240 of 10,000 customers could not pay, and 310 orders were lost."
    assert [message.author for message in told.chat] == ["Priya Nair", "Will", "李明", "Мария", "PagerDuty"]
    assert [(item.text, item.owner) for item in told.action_items] == [
        ("Validate pool sizes in CI", "platform"),
        ("Alert on pool saturation above 80%", "observability"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\n\n"),
        ("# Checkout", "\ufeff\n# Checkout"),
        ("# Checkout", "Checkout"),
        ("Date: 2026-03-02", "**Date:** Monday, 2 March 2026"),
        ("Date: 2026-03-02", "- DATE : Mar 2, 2026"),
        ("2026-03-02", "02.03.2026"),
        ("Customer impact: ", "## Customer Impact\n"),
        ("## Log", "LOG:"),
        ("## Log", "### Timeline"),
        ("## Follow-ups", "##Follow ups"),
        ("23:38 ", "- 23:38 - "),
        ("23:38 ", "[23:38] "),
        ("23:38 ", "**11:38 PM** "),
        ("23:38 ", "23.38\t"),
        ("23:38 ", "23:38 UTC: "),
        ("00:09 ", "2026-03-03 00:09 "),
        ("00:09 ", "0:09 "),
        (" on 18%", "\n  on 18%"),
        ("Will: ", "- **Will**: "),
        ("李明: ", "李明："),
        ("- Validate", "1. [ ] Validate"),
        ("(platform)", "(owner: platform)"),
    ],
)
def test_notes_as_people_type_them_read_the_same(old, new):
    assert read(CLEAN.replace(old, new)) == read(CLEAN)


def test_a_line_written_down_late_is_not_the_next_day():
    assert times("14:05 a\n14:20 b\n14:10 c\n09:00 d") == ["02 14:05", "02 14:20", "02 14:10", "03 09:00"]
    assert times("23:50 a\n00:05 b\n23:58 c\n00:10 d") == ["02 23:50", "03 00:05", "02 23:58", "03 00:10"]


def test_a_stated_zone_is_applied():
    assert times("00:30 a", date="2026-03-02\nTime zone: Europe/Berlin") == ["01 23:30"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2026-03-02", "03/02/2026", "line 2: .* could be 2026-02-03 or 2026-03-02"),
        ("2026-03-02", "2026-13-45", "line 2: .* is not a date"),
        ("Date: 2026-03-02\n", "", "line 5: .* no day"),
        ("23:44", "25:44", 'line 8: "25:44" is not a time'),
        ("23:31 Priya", "12:50 x\n1:05 Priya", "line 7: 1:05 after 12:50"),
        ("Date:", "Time zone: Mars\nDate:", 'line 2: "Mars" is not a time zone'),
        (CLEAN, "\n", "no title"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_safely_is_refused_with_its_line(old, new, message):
    with pytest.raises(InvalidInputError, match=message):
        read(CLEAN.replace(old, new))


def test_someone_who_appears_only_in_the_log_is_not_named_in_the_draft(memory, tmp_path):
    (tmp_path / "n.md").write_text(
        "# T\nDate: 2026-03-02\n## Log\n14:00 Tomasz joins\n14:05 Tomasz and @kim restart it"
    )
    assert "14:05 A responder and a responder restart it" in memory.postmortems.draft(tmp_path / "n.md").markdown


def test_a_json_incident_is_taken_as_told_and_as_shown(memory, run, tmp_path):
    shown = run.json("incident", "show", memory.incidents.add(**INCIDENT).id)
    for fields in (INCIDENT, shown):
        (tmp_path / "one.json").write_text(json.dumps(fields))
        assert "Time to resolve: 47 min" in memory.postmortems.draft(tmp_path / "one.json").markdown
