"""A sentence-embedding model, run by onnxruntime."""

from pathlib import Path

import numpy as np

from incident_memory.search.arrays import Floats, unit

MAX_TOKENS = 128


class Embedder:
    def __init__(self, name: str, weights: Path, vocabulary: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        tokenizer = Tokenizer.from_file(str(vocabulary))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        # Short texts gain little from more threads, and idle ones spin. Imports embed several texts at once instead.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def embed(self, text: str) -> Floats:
        """The mean of the token vectors, at length 1."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return unit(tokens.mean(axis=0))
