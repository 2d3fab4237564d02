"""The sentence-embedding model: found on disk or fetched, then run by onnxruntime.

Nobody waits on the network for longer than they agreed to.
"""

import json
import logging
import threading
import unicodedata
from collections import Counter
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from incident_memory.search.index.arrays import Floats, unit
from incident_memory.settings.search import NO_MODEL

MAX_TOKENS = 128
LEAST_LETTERS = 1_000
"""In all of a vocabulary's words of one script. An English model lists little more than the alphabet."""
_LAST_LATIN = "\u024f"


class Embedder:
    def __init__(self, name: str, weights: Path, vocabulary: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        self._vocabulary = vocabulary
        tokenizer = Tokenizer.from_file(str(vocabulary))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        # Short texts gain little from more threads, and idle ones spin. Imports embed several texts at once instead.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def reads(self, text: str) -> bool:
        """To a model that has learnt no words in a script, all that is written in it sounds alike."""
        if text.isascii():
            return True
        letters = [letter for letter in text[:1000] if letter.isalpha()]
        foreign = [_script(letter) for letter in letters if letter > _LAST_LATIN]
        return sum(self._letters_by_script[script] < LEAST_LETTERS for script in foreign) <= len(letters) / 3

    @cached_property
    def _letters_by_script(self) -> Counter[str]:
        tokens = json.dumps(json.loads(self._vocabulary.read_bytes())["model"]["vocab"], ensure_ascii=False)
        return Counter(_script(letter) for letter in tokens if letter > _LAST_LATIN)

    def embed(self, text: str) -> Floats:
        """The mean of the token vectors, at length 1."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return unit(tokens.mean(axis=0))


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
VOCABULARY = "tokenizer.json"
REACH_SECONDS = 5.0
log = logging.getLogger(__name__)


class ModelSource:
    def __init__(self, setting: str) -> None:
        self.name = None if setting.strip().lower() in (NO_MODEL, "none", "false") else setting
        self._embedder: Embedder | None = None
        self._broken: str | None = None
        self._downloaded = False
        self._download_error: str | None = None
        self._download: threading.Thread | None = None
        self._reached = threading.Event()
        self._lock = threading.Lock()

    def get(self) -> Embedder | None:
        """The model, if it is on disk. Never touches the network."""
        with self._lock:
            if self.name and not self._embedder and not self._broken and (files := _on_disk(self.name)):
                try:
                    embedder = Embedder(self.name, *files)
                    embedder.embed("a first text")
                    self._embedder = embedder
                except Exception as error:  # Neither onnxruntime nor tokenizers has a base class for its errors.
                    self._broken = str(error).partition("\n")[0][:200]
            return self._embedder

    def fetch(self, wait_seconds: float) -> Embedder | None:
        """As `get`, but download a missing or damaged model. A download that outlasts the wait goes on behind."""
        if self.name and not self.get() and not self._downloaded and _is_hub_name(self.name):
            if not (self._download and self._download.is_alive()):
                self._reached.clear()
                self._download = threading.Thread(target=self._download_files, args=(self.name,), daemon=True)
                self._download.start()
            if self._reached.wait(min(REACH_SECONDS, wait_seconds)):
                self._download.join(wait_seconds)
        return self.get()

    def why_missing(self) -> str:
        if not self.name:
            return "the embedding model is turned off"
        if self._broken:
            advice = "; `incident-memory index` fetches it again" * (_is_hub_name(self.name) and not self._downloaded)
            return f"the embedding model {self.name} cannot be loaded ({self._broken}){advice}"
        if not _is_hub_name(self.name):
            return f"{self.name} is not a folder with {VOCABULARY} and model.onnx"
        failure = f" ({self._download_error})" if self._download_error else ""
        return f"the embedding model is not downloaded{failure}; `incident-memory index` fetches it"

    def _download_files(self, name: str) -> None:
        import huggingface_hub as hub

        try:
            # One request with no retries: offline, this fails at once, where a download would back off and try again.
            hub.get_hf_file_metadata(hub.hf_hub_url(name, VOCABULARY), timeout=REACH_SECONDS)
            self._reached.set()
            log.info("Downloading the embedding model %s, once.", name)
            hub.utils.disable_progress_bars()  # type: ignore[attr-defined]
            download = partial(hub.hf_hub_download, name, force_download=bool(self._broken))
            download(VOCABULARY)
            try:
                download(WEIGHTS[0])
            except hub.errors.EntryNotFoundError:
                download("onnx/model.onnx")
            with self._lock:
                self._downloaded, self._broken = True, None
        except Exception as error:  # Whatever went wrong, the search goes on without the model.
            self._download_error = f"{type(error).__name__} on fetching it"
        finally:
            self._reached.set()


def _is_hub_name(name: str) -> bool:
    return name.count("/") == 1 and name[0].isalnum() and not Path(name).is_dir()


def _on_disk(name: str) -> tuple[Path, Path] | None:
    weights = next(filter(None, (_file(name, candidate) for candidate in WEIGHTS)), None)
    vocabulary = _file(name, VOCABULARY)
    return (weights, vocabulary) if weights and vocabulary else None


def _file(name: str, file: str) -> Path | None:
    if not _is_hub_name(name):
        path = Path(name).expanduser() / file
        return path if path.is_file() else None
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, file)
    except ValueError:
        return None
    return Path(cached) if isinstance(cached, str) else None
