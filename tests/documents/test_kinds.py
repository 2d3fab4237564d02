import pytest

from incident_memory.documents.kinds import kind_of


@pytest.mark.parametrize(
    "text",
    [
        "We plan to roll back after lunch",
        "Restarted the pods, but errors persisted",
        "Rolled back the release, which didn't help",
        "Scaled up the workers to no avail",
    ],
)
def test_what_was_promised_or_tried_in_vain_is_no_remedy(text):
    assert kind_of(text) not in ("fix", "mitigation", "resolution")


def test_what_was_done_is_a_remedy():
    assert kind_of("Rolled back the release") == "mitigation"


def test_the_sources_own_word_wins():
    assert kind_of("Rolled back the release", status="Resolved.") == "resolution"
