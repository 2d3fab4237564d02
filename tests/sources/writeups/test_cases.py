"""Small invented write-ups, each of a kind that was once misread, however the file was saved."""

from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
EXPECTED = {
    "between-window.md": {"start": "2025-03-07 13:20", "end": "2025-03-07 16:05"},
    "dotted-times.md": {
        "start": "2025-07-22 14:35",
        "end": "2025-07-22 14:50",
        "times": ["14:35", "14:41", "14:50"],
        "fix": "the api is restarted",
    },
    "time-in-opening.md": {"start": "2025-03-11 19:40", "end": None},
    "began-ended-sentence.md": {"start": "2024-11-19 14:00", "end": "2024-11-19 14:39"},
    "four-column-table.md": {
        "id": "ops-4471",
        "severity": "SEV1",
        "start": "2025-04-14 09:05",
        "end": "2025-04-14 10:35",
        "times": ["08:40", "09:12", "09:50"],
    },
    "timeline-ignores-stated-zone.md": {
        "times": ["03:15", "06:45"],
        "causes": ["the export host's disk was full of old archives."],
    },
    "outage-ends-vs-incident-ends.md": {"start": "2025-02-18 14:22", "end": "2025-02-18 15:10"},
    "resolved-entry-no-end.txt": {"end": "2025-06-24 00:45"},
    "template-prompt-as-cause.md": {
        "causes": ["the proxy kept a stale upstream address."],
        "impact": "nobody could open the wiki.",
    },
    "non-cause-sentence.md": {"causes": ["the build server's disk filled with old caches and builds stopped."]},
    "prose-fix-and-long-service.md": {
        "fix": "to resolve the issue, engineers reverted the rule.",
        "service": "cloud compute engine block disk",
    },
    "apology-as-action.txt": {
        "actions": ["replace brokers automatically when a disk fails.", "alert on consumer lag."]
    },
    "contents-list-and-owner-headings.md": {"times": ["14:35", "14:50"], "owners": ["mira", "tomas"]},
    "clocks-go-back.md": {"times": ["00:40", "00:55", "01:10", "01:25"], "minutes": 45},
    "pipe-in-a-cell.md": {
        "entries": ["alert fires", "ran `ps aux | grep export` and saw two copies", "service recovered"]
    },
}
SAVED = {
    "as it is": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r").encode("mac-roman"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "upper case": lambda text: text.upper().encode(),
    "lower case": lambda text: text.lower().encode(),
}


def lower(text):
    return text and text.lower()


def facts_of(incident):
    return {
        "id": lower(incident.external_id),
        "severity": incident.severity,
        "service": lower(incident.service),
        "start": incident.started_at and f"{incident.started_at:%Y-%m-%d %H:%M}",
        "end": incident.resolved_at and f"{incident.resolved_at:%Y-%m-%d %H:%M}",
        "minutes": incident.time_to_resolve and incident.time_to_resolve.total_seconds() / 60,
        "times": [entry.at and f"{entry.at:%H:%M}" for entry in incident.timeline],
        "entries": [lower(entry.text) for entry in incident.timeline],
        "causes": [lower(cause) for cause in incident.root_causes],
        "fix": lower(incident.fix),
        "impact": lower(incident.impact),
        "actions": [lower(item.text) for item in incident.action_items],
        "owners": [lower(item.owner) for item in incident.action_items],
    }


@pytest.mark.parametrize("saved", SAVED)
def test_each_case_gives_its_right_values(memory, tmp_path, saved):
    (folder := tmp_path / "cases").mkdir()
    for name in EXPECTED:
        (folder / name).write_bytes(SAVED[saved]((CASES / name).read_text("utf-8")))
    assert memory.imports.paths(folder, timezone="UTC").created == len(EXPECTED)
    read = {Path(one.source).name: facts_of(memory.incidents.get(one.id)) for one in memory.incidents.list().incidents}
    wrong = {
        (name, fact): read[name][fact]
        for name, facts in EXPECTED.items()
        for fact, value in facts.items()
        if read[name][fact] != value
    }
    assert wrong == {}, str(wrong)
