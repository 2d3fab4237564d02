from pathlib import Path

import pytest

from incident_memory import IncidentMemory
from tests.release.record import read_surface, surface
from tests.release.stores import install_store, lost_records, released_records

each_release = pytest.mark.parametrize(
    "release", [file.parent for file in Path(__file__).parent.glob("*/surface.txt")], ids=lambda folder: folder.name
)


def assert_whole(memory, release):
    assert lost_records(released_records(release), memory) == []
    assert memory.ledger.verify().ok
    assert memory.runbooks.get("RB-1").history[-1].new_rating == pytest.approx(1229.1, abs=0.05)
    assert memory.incidents.get("INC-2").id == memory.search("no space left on device").matches[0].incident.id
    assert "Edited by hand." in memory.postmortems.get("OPS-1").markdown
    assert memory.live.state("INC-4").state == "triaged"
    assert memory.incidents.add("The next one").id == "INC-5"


@each_release
def test_nothing_that_a_release_offered_has_disappeared(memory, release):
    assert sorted(read_surface(release / "surface.txt") - surface(memory)) == []


@each_release
def test_a_releases_store_opens_whole(release, tmp_path):
    install_store(release, tmp_path)
    with IncidentMemory() as memory:
        assert_whole(memory, release)
        assert [token.name for token in memory.access.tokens()] == ["ana"]


@each_release
def test_a_releases_export_is_imported_whole(run, memory, release):
    assert run.json("import", "-", stdin=(release / "export.jsonl").read_bytes())["skipped"] == []
    assert_whole(memory, release)
