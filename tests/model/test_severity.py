import pytest

from incident_memory import IncidentMemory
from incident_memory.model.severity import read_severity


@pytest.mark.parametrize("word", ["SEV1", "sev-1", "Sev 1", "P1", "critical", "1 - Critical", " Blocker ", "P0"])
def test_the_usual_words_for_the_worst_severity_are_mapped(word):
    assert read_severity(word, {}) == "SEV1"


@pytest.mark.parametrize("word", ["page", "P12", "sev-high-ish", "", "1.5"])
def test_other_words_stay_unknown(word):
    assert read_severity(word, {}) is None


def test_an_unknown_word_is_kept_and_users_can_map_it(memory):
    incident = memory.incidents.add("Slow", severity="Page")
    assert (incident.severity, incident.severity_raw) == (None, "Page")
    with IncidentMemory(severity_words={"page": "SEV2"}) as extended:
        assert extended.incidents.add("Slow", severity="Page").severity == "SEV2"
