import os
import shutil
import threading

import huggingface_hub
import pytest

from incident_memory import IncidentMemory
from incident_memory.search.embedding.model import Embedder


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the model reads from now on."""
    texts, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: (texts.append(text), embed(self, text))[1])
    return texts


def test_meaning_finds_a_precedent_that_shares_no_word(hybrid, history):
    wanted = hybrid.incidents.add("Volume exhausted", status="resolved").id
    hybrid.incidents.add("Printer jam", status="resolved")
    answer = hybrid.search("disk full")
    best = answer.matches[0]
    assert (answer.mode, answer.notices, best.incident.id) == ("hybrid", [], wanted)
    assert (best.fingerprint.coverage, round(best.fingerprint.passage_similarity, 1)) == (0, 1)
    assert history.search("disk full").matches[0].score == 0


def test_vectors_are_computed_once_and_again_only_for_changed_text(hybrid, model_folder, embedded, tmp_path):
    hybrid.searches.prepare()
    hybrid.incidents.edit("INC-1", severity="SEV1")
    hybrid.incidents.edit("INC-2", title="Volume exhausted")
    with IncidentMemory(embedding_model=str(model_folder), cache_dir=tmp_path) as restarted:
        embedded.clear()
        restarted.searches.prepare()
    assert embedded[1:] == ["Volume exhausted"]  # The first is the trial of a newly loaded model.


@pytest.mark.parametrize("fix", [None, "Restarted"])
def test_only_a_bare_reports_later_passage_is_embedded_as_its_distinct_words(hybrid, embedded, fix):
    opening = " ".join(f"{a}{b}x" for a in "bcdfghj" for b in "aeiouyklmn")
    hybrid.incidents.add("Trouble", description=f"{opening} {'the volume exhausted ' * 20}", fix=fix)
    hybrid.searches.prepare()
    (later,) = [text for text in embedded if "volume" in text]
    assert (later.count("volume"), later.count("the")) == ((20, 20) if fix else (1, 0))
    assert "the volume exhausted the volume exhausted" in hybrid.search("disk full").matches[0].passage


def test_another_models_vectors_are_not_used(hybrid, model_folder, embedded, tmp_path):
    hybrid.searches.prepare()
    embedded.clear()
    with IncidentMemory(embedding_model=str(shutil.copytree(model_folder, tmp_path / "other"))) as other:
        other.searches.prepare()
    assert len(embedded[1:]) == 6


def test_interrupted_embedding_leaves_a_lexical_search_and_resumes(hybrid, embedded, monkeypatch):
    for n in range(74):
        hybrid.incidents.add(f"Trouble number x{n}", status="resolved")
    embed = Embedder.embed

    def interrupted(self, text):
        if len(embedded) > 25:
            raise KeyboardInterrupt
        return embed(self, text)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patched.setattr(Embedder, "embed", interrupted)
        patched.setattr(os, "cpu_count", lambda: 1)
        hybrid.searches.prepare()
    answer = hybrid.search("trouble number x70")
    assert (answer.mode, answer.matches[0].incident.title) == ("lexical", "Trouble number x70")
    assert "60 incidents still to embed" in answer.notices[0]
    embedded.clear()
    hybrid.searches.prepare()
    assert len(embedded) == 60
    assert hybrid.search("trouble number x70").mode == "hybrid"


def test_the_written_up_are_embedded_first_and_then_the_newest(model_folder, embedded):
    with IncidentMemory(embedding_model=str(model_folder)) as memory:
        memory.incidents.add("Newest", started_at="2026-03-01")
        memory.incidents.add("Old", started_at="2020-01-01", fix="Mended")
        memory.incidents.add("Older", started_at="2019-01-01")
        memory.incidents.add("Newer", started_at="2026-01-01")
        memory.searches.prepare()
    assert embedded[1:] == ["Old Mended", "Newest", "Newer", "Older"]


def test_the_model_reads_the_prose_after_a_long_trace_and_words_still_find_a_frame(hybrid, history, embedded):
    frames = [f"\tat com.shop.Cart{letter}.checkOut(Cart.java:12)" for letter in "ABCDEFGHIJ" * 9]
    retries = [f"attempt {n} of 90 went nowhere" for n in range(90)]
    jars = [f"lib/{a}{b}-client-1.2.jar" for a in "abcdefghij" for b in "abcdefghijklmnopqrst"]
    text = "\n".join([*frames, "\tat com.shop.Zeppelin.land(Zeppelin.java:9)", *retries, "Volume exhausted", *jars])
    wanted = hybrid.incidents.add("Checkout broke", description=text, status="resolved").id
    hybrid.searches.prepare()
    opening, *further = (each for each in embedded if each.startswith("Checkout"))
    assert opening.startswith("Checkout broke attempt 0 of 90 went nowhere Volume exhausted lib aa-client")
    assert further == []
    assert history.search("Zeppelin.land").matches[0].incident.id == wanted


def test_a_download_that_hangs_holds_up_nothing(history, monkeypatch):
    released, calls = threading.Event(), []

    def hang(*arguments, **options):
        calls.append(arguments)
        released.wait()
        raise OSError

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", hang)
    with IncidentMemory(embedding_model="example/absent", model_wait_seconds=0.05) as memory:
        answer = memory.search("certificate expired")
        assert (answer.mode, calls) == ("lexical", [])
        assert "not downloaded" in answer.notices[0]
        assert "lexical only" in memory.searches.prepare()[0]
    released.set()


def test_a_broken_model_is_named_and_the_search_goes_on(history, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "broken")
    (folder / "model.onnx").write_text("not a model")
    with IncidentMemory(embedding_model=str(folder)) as memory:
        answer = memory.search("certificate expired")
    assert (answer.mode, answer.matches[0].incident.id) == ("lexical", "INC-1")
    assert "cannot be loaded" in answer.notices[0]


def test_a_truncated_model_file_is_fetched_again(run, history, model_folder, tmp_path, monkeypatch):
    cache = shutil.copytree(model_folder, tmp_path / "hub")

    def download(_name, file, force_download):
        if force_download:
            name = "model.onnx" if file.endswith(".onnx") else file
            shutil.copy(model_folder / name, cache / name)

    def cached(_name, file):
        return str(cache / file) if (cache / file).exists() else None

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setenv("INCIDENT_MEMORY_EMBEDDING_MODEL", "example/model")
    run("index")
    (cache / "model.onnx").write_bytes((model_folder / "model.onnx").read_bytes()[:100])
    assert "fetches it again" in run.json("search", "certificate expired")["notices"][0]
    run("index")
    assert run.json("search", "certificate expired")["mode"] == "hybrid"


def test_a_script_that_the_model_has_no_words_in_is_searched_by_words_whatever_its_name(hybrid):
    hybrid.incidents.add("订单库出现死锁", status="resolved")
    answer = hybrid.search("证书已经过期")
    assert (answer.mode, answer.verdict) == ("lexical", "no_precedent")
    assert "does not read this script" in answer.notices[0]


def test_a_paste_is_embedded_once_though_its_open_record_makes_the_search_run_again(hybrid, embedded):
    record = hybrid.incidents.add("Disk full on the ledger").id
    hybrid.searches.prepare()
    embedded.clear()
    assert [each.id for each in hybrid.search("disk full on the ledger").ongoing] == [record]
    assert embedded == ["disk full on the ledger"]
