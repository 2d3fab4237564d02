"""A tiny real ONNX model, loaded by the route that any local model takes. It knows that some words mean the same."""

import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from incident_memory import IncidentMemory

MEANINGS = ("disk volume storage", "full exhausted filled", "login signin", "slow sluggish", "queue backlog", "mail")
OTHERS = (
    "TLS certificate expired on the public gateway",
    "Mail queue stuck behind a poison message",
    "Login slow after the session cache was flushed",
    "DNS resolution flaps in the staging cluster",
    "Nightly export job killed for lack of memory",
    "Search index stale since the reindex crashed",
)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    words = [(word, axis) for axis, alike in enumerate(MEANINGS, 1) for word in alike.split()]
    table = np.eye(len(MEANINGS) + 1, dtype=np.float32)[[0, *(axis for _, axis in words)]]
    table[0] *= 0.02
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, table.shape[1]])],
        [numpy_helper.from_array(table, "table")],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
    vocabulary = {"[UNK]": 0} | {word: n for n, (word, _) in enumerate(words, 1)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture
def history(memory):
    """The store, holding six incidents that have nothing to do with one another."""
    for title in OTHERS:
        memory.incidents.add(title, started_at="2026-01-05T10:00Z", resolved_at="2026-01-05T11:00Z")
    return memory


@pytest.fixture
def hybrid(history, model_folder):
    with IncidentMemory(embedding_model=str(model_folder)) as opened:
        yield opened
