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


def test_another_models_vectors_are_not_used(hybrid, model_folder, embedded, tmp_path):
    hybrid.searches.prepare()
    embedded.clear()
    with IncidentMemory(embedding_model=str(shutil.copytree(model_folder, tmp_path / "other"))) as other:
        other.searches.prepare()
    assert len(embedded[1:]) == 6


def test_interrupted_embedding_leaves_a_lexical_search_and_resumes(hybrid, embedded):
    for n in range(74):
        hybrid.incidents.add(f"Trouble number x{n}", status="resolved")

    def interrupt(stage, done, total):
        if stage.startswith("Embedding") and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hybrid.searches.prepare(interrupt)
    answer = hybrid.search("trouble number x70")
    assert (answer.mode, answer.matches[0].incident.title) == ("lexical", "Trouble number x70")
    assert "48 incidents still to embed" in answer.notices[0]
    embedded.clear()
    hybrid.searches.prepare()
    assert len(embedded) == 48
    assert hybrid.search("trouble number x70").mode == "hybrid"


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
