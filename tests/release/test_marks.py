from incident_memory import IncidentMemory
from tests.release.stores import install_store
from tests.release.test_scrubbing import EDITED, execute


def test_a_mark_on_words_with_an_error_code_still_holds_after_the_upgrade(tmp_path):
    install_store(EDITED, tmp_path)
    execute("UPDATE mark SET text = 'Nightly job dies with ORA-04031', same = true, incident_id = NULL")
    with IncidentMemory() as memory:
        assert memory.search("Nightly job dies with ORA-04031").confidence == 1
