import pytest

from incident_memory.documents.context import Context
from incident_memory.sources.writeups.postmortem import read_postmortem


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("No immediate action items.", []),
        ("- Already added the fix", [("Already added the fix", None, True)]),
        ("- We have removed the bot's access", [("We have removed the bot's access", None, True)]),
        ("- We need better alerts", [("We need better alerts", None, False)]),
        (
            "- Chris - alert on lag\n  - Ana - add a disk",
            [("alert on lag", "Chris", False), ("add a disk", "Ana", False)],
        ),
        ("- Storage team: add a disk", [("add a disk", "Storage team", False)]),
        ("- Kafka - add a disk", [("Kafka - add a disk", None, False)]),
        ("- Prevent - add a disk", [("Prevent - add a disk", None, False)]),
        ("### Chris\n- Add a disk\n### Monitoring\n- Alert", [("Add a disk", "Chris", False), ("Alert", None, False)]),
        (
            "The disk is small. We will add a disk. We will also alert on lag.",
            [("We will add a disk.", None, False), ("We will also alert on lag.", None, False)],
        ),
    ],
)
def test_an_item_is_one_action_and_its_owner_a_person_or_a_team(section, expected):
    text = f"# Queue on 2026-03-02\n\nKafka lost a disk. Chris noticed it.\n\n## Action items\n\n{section}"
    items = read_postmortem(text, "queue.md", Context()).incident.action_items
    assert [(item.text, item.owner, item.done) for item in items] == expected
