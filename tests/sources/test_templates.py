"""Invented postmortems, each in another team's manner."""

from datetime import date
from pathlib import Path

import pytest

from incident_memory.documents.context import Context
from incident_memory.model.imports import ImportOptions, SectionRole
from incident_memory.sources.files import NotHistoryError
from incident_memory.sources.writeups.postmortem import read_postmortem

TEMPLATES = Path(__file__).parent / "templates"


def read(text, name="outage.md", **options):
    return read_postmortem(text, name, Context(ImportOptions(**options))).incident


def sample(name):
    return read((TEMPLATES / name).read_text("utf-8"), name)


def minute(moment):
    return moment and f"{moment:%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("name", "title", "start", "end", "service", "severity"),
    [
        ("google.md", "Sonnet search outage (incident #465)", "2025-10-21 14:54", "2025-10-21 16:00", None, None),
        ("numbered.md", "0042. Checkout", "2026-03-03 22:40", "2026-03-03 23:20", "checkout-api", "SEV-2 (major)"),
        ("pagerduty.md", "Postmortem: Queue backlog", "2026-02-09 17:05", "2026-02-09 21:10", None, None),
        ("gitlab.md", "2026-01-14: Registry", "2026-01-14 22:10", "2026-01-15 01:02", "Registry", "severity::2"),
        ("wiki.txt", "Edge caches", "2026-02-03 08:12", "2026-02-03 08:47", None, None),
        (
            "2026-03-20-what-happened.md",
            "About our outage: last week",
            "2026-03-12 14:05",
            "2026-03-12 14:45",
            None,
            None,
        ),
        ("hugo.qmd", "Mail delayed", "2026-04-02 10:00", None, "mail-relay", "minor"),
        ("plain.txt", "INCIDENT REPORT: Badge", "2026-02-25 11:50", "2026-02-25 13:20", "door-control", "High"),
        ("bullets.md.erb", "Ingress down", "2026-05-04 16:03", "2026-05-04 16:30", None, None),
        ("notes.md", "Payments slow", "2026-03-02 23:50", None, None, None),
        ("confluence.html", "Search index stale", "2026-06-11 09:00", None, "search-indexer", "P2"),
        ("german.md", "Störung der Anmeldung", "2026-02-03 07:15", None, None, None),
        ("undated.md", "Thumbnails missing", None, None, None, None),
    ],
)
def test_the_facts_are_read(name, title, start, end, service, severity):
    told = sample(name)
    assert told.title.startswith(title)
    assert (minute(told.started_at), minute(told.resolved_at)) == (start, end)
    assert (told.service, told.severity) == (service, severity)


@pytest.mark.parametrize(
    ("name", "causes", "impact", "entries"),
    [
        ("google.md", ["A file descriptor leak", "A sudden increase"], "An estimated 1.2M queries were lost.", 3),
        ("numbered.md", ["The outage was caused by an expired"], "A third of orders failed.", 3),
        ("gitlab.md", ["The storage key was rotated. The old"], "Image pulls failed in one region.", 3),
        ("wiki.txt", ["The root cause was a typo"], "Readers in Europe saw errors.", 2),
        ("2026-03-20-what-happened.md", ["A migration locked"], None, 0),
        ("hugo.qmd", [], None, 2),
        ("plain.txt", ["The controller's disk was full of debug logs."], None, 3),
        ("bullets.md.erb", ["A node was retired"], "No site answered.", 2),
        ("notes.md", [], "Card payments took 30 s.", 2),
        ("confluence.html", ["A `max_clauses` limit of <1024> was hit."], "Results were a day old.", 2),
        ("undated.md", [], None, 2),
    ],
)
def test_sections_hold_their_own_text_or_nothing(name, causes, impact, entries):
    told = sample(name)
    assert [cause[: len(opening)] for cause, opening in zip(told.root_causes, causes, strict=True)] == causes
    assert (told.impact, len(told.timeline)) == (impact, entries)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("google.md", ["Update the playbook|ana|None|True", "Plug the leak|ben|None|False"]),
        ("numbered.md", ["Alert on expiry|Platform|2026-03-20|False", "Renew automatically|Security|2026-04-01|True"]),
        ("pagerduty.md", ["Add a timeout|messaging|2026-02-20|True", "Release the lock first|ben|None|False"]),
        ("gitlab.md", ["Roll pods on rotation|delivery|2026-02-01|True"]),
        ("plain.txt", ["Rotate the logs|facilities|2026-04-03|False", "Turn off debug logging|None|None|True"]),
        ("notes.md", ["Raise the pool size|payments|None|False", "Alert on saturation|platform|None|False"]),
        ("confluence.html", ["Alert on index age|On-call B|2026-07-01|True"]),
        ("hugo.qmd", []),
    ],
)
def test_action_items_have_their_owner_due_date_and_state(name, expected):
    assert [f"{a.text}|{a.owner}|{a.due}|{a.done}" for a in sample(name).action_items] == expected


@pytest.mark.parametrize(
    ("name", "leftover"),
    [
        ("pagerduty.md", "Include a short sentence"),
        ("pagerduty.md", "Each action item"),
        ("gitlab.md", "/label"),
        ("bullets.md.erb", "current_page"),
        ("hugo.qmd", "toc"),
        ("confluence.html", "Describe how"),
        ("confluence.html", "generated by"),
        ("undated.md", "Describe"),
    ],
)
def test_template_leftovers_are_not_searchable(name, leftover):
    assert leftover in (TEMPLATES / name).read_text("utf-8")
    assert leftover not in sample(name).description


def test_a_blank_template_is_no_incident():
    with pytest.raises(NotHistoryError, match="blank template"):
        read("# [Title]\n\nDate: YYYY-MM-DD\n\n## Summary\n\nTBD\n\n## Timeline\n\n- HH:MM event\n")


def test_a_date_that_could_be_either_stays_unknown_until_the_user_says():
    text = "# Outage of mail\n\nDate: 03/02/2026\n\nMail was late."
    reading = read_postmortem(text, "mail.md", Context())
    assert reading.incident.started_at is None
    assert "--day-first" in reading.assumptions[0]
    assert minute(read(text, day_first=True).started_at) == "2026-02-03 00:00"
    assert minute(read(text, "2026-03-02-mail.md").started_at) == "2026-03-02 00:00"


def test_the_users_zone_applies_only_to_times_without_one():
    told = read("# Mail 2026-07-01\n\n## Timeline\n- 10:00 Late\n- 09:30 UTC Fine", timezone="Europe/Berlin")
    assert [minute(entry.at) for entry in told.timeline] == ["2026-07-01 08:00", "2026-07-01 09:30"]


def test_a_timeline_runs_into_the_new_year():
    told = read("# Mail 2025-12-31\n\n## Timeline\n- Dec 31, 23:00 UTC Late\n- Jan 1, 01:00 UTC Resolved")
    assert minute(told.resolved_at) == "2026-01-01 01:00"


def test_users_can_name_more_sections():
    text = "# Mail\n\n## The gremlin\n\nA full disk."
    assert read(text).basis["root_causes"].how == "inferred"
    context = Context(section_names={SectionRole.CAUSE: ["Gremlin"]})
    incident = read_postmortem(text, "mail.md", context).incident
    assert (incident.root_causes, incident.basis["root_causes"].how) == (["A full disk."], "stated")


@pytest.mark.parametrize(
    "section",
    [
        "## Remediation\n| Task | Assignee | Deadline |\n|--|--|--|\n| Raise the pool | Ana | Mar 20 |",
        "## Remediation\n- [ ] Raise the pool — Ana — 2026-03-20",
        "4. Recommendations\na) Raise the pool (Owner: Ana, Due: 20 March 2026)",
    ],
)
def test_a_task_is_an_action_item_and_not_the_fix(section):
    told = read(f"# Mail 2026-03-05\n\n{section}")
    assert [(a.text, a.owner, a.due) for a in told.action_items] == [("Raise the pool", "Ana", date(2026, 3, 20))]
    assert told.fix is None
