"""An exported model and its tokenizer."""

import hashlib
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from memline.models.cache import GRAPH, TOKENIZER

# onnxruntime reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Floats = NDArray[np.float32]


class _Vocabulary:
    """A multilingual tokenizer takes a second to load and 280 MB, so graphs with the same one share it."""

    _loaded: ClassVar["WeakValueDictionary[bytes, _Vocabulary]"] = WeakValueDictionary()
    _loading = threading.Lock()

    def __init__(self, definition: bytes) -> None:
        from tokenizers import Tokenizer

        self.encode = Tokenizer.from_buffer(definition).encode

    @classmethod
    def of(cls, file: Path) -> "_Vocabulary":
        definition = file.read_bytes()
        key = hashlib.sha256(definition).digest()
        with cls._loading:
            return cls._loaded.get(key) or cls._loaded.setdefault(key, cls(definition))


def _open_session(file: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


class Graph:
    """Runs each text by itself, several at a time.

    Int8 models scale by the whole batch, so in a batch a text's result would depend on its
    neighbours, and what is remembered would depend on import order.
    """

    def __init__(self, folder: Path, threads: int) -> None:
        self._session = _open_session(folder / GRAPH)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = _Vocabulary.of(folder / TOKENIZER)
        self._threads = threads or min(4, os.cpu_count() or 1)

    def run(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> Floats:
        if self._threads == 1 or len(texts) == 1:
            return np.stack([self._run_one(text) for text in texts])
        with ThreadPoolExecutor(self._threads) as pool:
            return np.stack(list(pool.map(self._run_one, texts)))

    def _run_one(self, text: str | tuple[str, str]) -> Floats:
        encoding = self._tokenizer.encode(text) if isinstance(text, str) else self._tokenizer.encode(*text)
        given = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
        feed = {name: np.array([given[name]], dtype=np.int64) for name in self._inputs}
        output: Floats = self._session.run(None, feed)[0][0]
        return output
