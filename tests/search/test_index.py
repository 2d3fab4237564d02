import shutil

import numpy as np
import pytest

from incident_memory import IncidentMemory
from incident_memory.search.index import follower, signs
from incident_memory.search.index.arrays import best_rows, unit
from incident_memory.search.ranking import matches

ASKED = "zookeeper quorum lost"


def best_title(memory):
    return next((match.incident.title for match in memory.search(ASKED).matches if match.is_precedent), None)


@pytest.fixture
def indexed(monkeypatch):
    """The ids of the records that are read into an index from now on."""
    seen, build = [], follower.build_segment

    def counting(entries, *revision):
        seen.extend(entry.document.id for entry in entries)
        return build(entries, *revision)

    monkeypatch.setattr(follower, "build_segment", counting)
    return seen


def test_another_writers_changes_show_in_the_very_next_search_and_only_they_are_read(history, indexed):
    assert best_title(history) is None
    indexed.clear()
    with IncidentMemory() as other:
        incident = other.incidents.add("ZooKeeper quorum lost", status="resolved").id
        assert best_title(history) == "ZooKeeper quorum lost"
        other.incidents.edit(incident, title="Printer jam")
        assert best_title(history) is None
        other.incidents.edit("INC-1", title="Quorum lost in ZooKeeper")
        assert best_title(history) == "Quorum lost in ZooKeeper"
        other.incidents.delete("INC-1")
        assert best_title(history) is None
    assert indexed == [incident, incident, "INC-1"]


def test_a_start_loads_the_stored_index_and_reads_only_what_came_later(history, indexed):
    history.searches.prepare()
    later = history.incidents.add("ZooKeeper quorum lost", status="resolved").id
    indexed.clear()
    with IncidentMemory() as restarted:
        assert best_title(restarted) == "ZooKeeper quorum lost"
    assert indexed == [later]


def test_an_index_kept_current_scores_like_one_built_anew(history, tmp_path):
    history.searches.prepare()
    for change in ("quorum lost", "zookeeper restarted", "lost the zookeeper leader"):
        history.incidents.edit("INC-2", description=change)
        history.incidents.add(change, started_at="2026-02-01T00:00Z")
        history.search(ASKED)
    history.incidents.delete("INC-7")
    with IncidentMemory(cache_dir=tmp_path) as fresh:
        kept, built = ([m.fingerprint for m in each.search(ASKED).matches] for each in (history, fresh))
    assert [(f.text_similarity, f.coverage) for f in kept] == [(f.text_similarity, f.coverage) for f in built]


def test_vectors_that_arrive_in_bulk_are_added_without_reading_a_text_again(hybrid, indexed, monkeypatch, tmp_path):
    monkeypatch.setattr(follower, "BATCH", 2)
    ids = [hybrid.incidents.add(title, status="resolved").id for title in ("Volume exhausted", "Signin sluggish")]
    hybrid.searches.prepare()
    assert (indexed.count(ids[0]), hybrid.operations.search_status().unembedded) == (1, 0)
    with IncidentMemory(embedding_model=hybrid.settings.embedding_model, cache_dir=tmp_path) as fresh:
        kept, built = (each.search("disk full").matches[0] for each in (hybrid, fresh))
    assert (kept.incident.id, kept.fingerprint) == (ids[0], built.fingerprint)
    indexed.clear()
    with IncidentMemory(embedding_model=hybrid.settings.embedding_model) as restarted:
        assert (restarted.search("disk full").mode, indexed) == ("hybrid", [])


def test_a_server_has_its_records_read_before_the_first_search_and_still_shows_an_edit(history, monkeypatch):
    incident = history.incidents.add("ZooKeeper quorum lost", status="resolved").id
    with history.searches.kept_ready():
        with monkeypatch.context() as patched:
            patched.setattr(matches, "get_incidents", lambda *_: pytest.fail("a record was read again"))
            assert best_title(history) == "ZooKeeper quorum lost"
        history.incidents.edit(incident, fix="Restarted the leader")
        assert history.search(ASKED).lead.fix == "Restarted the leader"
        history.incidents.delete("INC-1")
        history.searches._answers.drop_outdated()
        assert {each for each, _ in history.searches._answers._shown._read_ahead} == {f"INC-{n}" for n in range(2, 7)}
        history.incidents.delete(incident)
        assert incident not in [match.incident.id for match in history.search(ASKED).matches]


def test_a_word_that_the_incidents_hold_is_no_typo_among_the_runbooks(memory):
    memory.runbooks.add("Trailer", "Trailer.")
    assert [each.title for each in memory.search("trialer").runbooks] == ["Trailer"]
    memory.incidents.add("The trialer is slow", status="resolved")
    assert memory.search("trialer").runbooks == []


def test_a_damaged_index_file_is_built_again(history):
    history.incidents.add("ZooKeeper quorum lost", status="resolved")
    history.searches.prepare()
    (file,) = history.settings.cache_dir.glob("incidents-*.npz")
    file.write_bytes(file.read_bytes()[:300])
    with IncidentMemory() as restarted:
        assert best_title(restarted) == "ZooKeeper quorum lost"


def test_a_store_put_back_from_a_copy_does_not_use_the_index_of_its_other_future(tmp_path):
    store, copy = tmp_path / "a.db", tmp_path / "copy.db"
    IncidentMemory(store).close()
    shutil.copy(store, copy)
    with IncidentMemory(store) as memory:
        memory.incidents.add("Printer jam")
        memory.searches.prepare()
    shutil.copy(copy, store)
    with IncidentMemory(store) as memory:
        memory.incidents.add("ZooKeeper quorum lost", status="resolved")
        assert best_title(memory) == "ZooKeeper quorum lost"


def test_a_server_moves_to_the_index_that_another_process_saved_and_maps_it(history):
    assert best_title(history) is None
    with IncidentMemory() as other:
        other.incidents.add("ZooKeeper quorum lost", status="resolved")
        other.searches.prepare()
    with history.searches.kept_ready():
        assert best_title(history) == "ZooKeeper quorum lost"
        index = history.searches._engine.incidents.latest()
    assert (index.churn, index.base.terms.flags.writeable) == (0, False)


def test_in_a_large_block_the_signs_pick_what_a_full_scan_would():
    rng = np.random.default_rng(1)
    topics = rng.standard_normal((400, 100), np.float32)
    vectors = unit(1 + topics[rng.integers(400, size=20_000)] + rng.standard_normal((20_000, 100)))
    among, stored = rng.random(len(vectors)) < 0.9, signs.signs_of(vectors)
    for topic in topics[:20]:
        rows = signs.shortlist(stored, topic, among)
        assert set(np.argsort(np.where(among, -(vectors @ topic), 9))[:30]) <= set(rows)
        assert len(rows) < len(vectors) / 8
        assert among[rows].all()


def test_a_store_that_is_searched_by_signs_finds_by_meaning_before_and_after_a_restart(model_folder, monkeypatch):
    monkeypatch.setattr(signs, "LEAST_RECORDS", 2)
    for titles in (["Volume exhausted", "Mail queue", "Login slow"], ["Signin sluggish"]):
        with IncidentMemory(embedding_model=str(model_folder)) as memory:
            for title in titles:
                memory.incidents.add(title, status="resolved")
            memory.searches.prepare()
            assert memory.search("disk full").matches[0].incident.title == "Volume exhausted"


def test_the_best_rows_of_many_are_those_that_sorting_gives():
    rng = np.random.default_rng(1)
    scores, among = rng.random(30_000), rng.random(30_000) < 0.7
    assert set(best_rows(scores, among, 30)) == set(np.argsort(-scores * among)[:30])


def test_a_record_that_was_shown_is_shown_as_it_now_is_and_is_not_read_again_meanwhile(history, monkeypatch):
    incident = history.incidents.add("Zookeeper quorum lost", status="resolved", severity="SEV3").id
    history.searches.prepare()
    assert history.search(ASKED).matches[0].incident.severity == "SEV3"
    with monkeypatch.context() as patched:
        patched.setattr(matches, "get_incidents", None)
        assert history.search(f"{ASKED} again").matches[0].incident.id == incident
    with IncidentMemory() as other:
        other.incidents.edit(incident, severity="SEV1")
    assert history.search(ASKED).matches[0].incident.severity == "SEV1"
