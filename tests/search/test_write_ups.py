"""A stored incident asked about."""

TEMPLATE = """## Summary\n{}\n## Detection\nThe platform team was paged through the urgent channel and declared it.
## Communication\nTenants were told on the status channel, and the duty manager briefed the leadership group hourly.
## Review\nThis document follows our blameless format. Attendees walked through the timeline and agreed on owners.
## Sign-off\nApproved by the reliability council, archived in the handbook, and linked from the quarterly digest."""
STORIES = {
    "Prometheus down": "Prometheus ran out of memory replaying its WAL. Each WAL replay needed more memory.",
    "Ingress certificate expired": "The ingress certificate expired, as the certificate was not renewed.",
    "Subnet out of addresses": "The subnet had no addresses left, so new pods got no addresses until it grew.",
    "Registry throttled pulls": "The registry throttled image pulls, and image pulls from the registry hung.",
    "Prometheus restarting": "WAL replay took Prometheus past its memory limit. More memory let WAL replay end.",
}


def test_a_write_up_repeats_the_same_failure_and_not_the_same_template(memory):
    ids = [
        memory.incidents.add(
            title, description=TEMPLATE.format(story), root_causes=[story], started_at=f"2026-0{month}-01T10:00Z"
        ).id
        for month, (title, story) in enumerate(STORIES.items(), 1)
    ]
    found = [[match.incident.id for match in memory.searches.ask_about(each).matches if match.is_sure] for each in ids]
    assert found == [[], [], [], [], [ids[0]]]
