"""An exported model and its tokenizer."""

import gzip
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memline.errors import ConfigError
from memline.models.cache import GRAPH, TOKENIZER, manifest_of
from memline.models.shipped import WEIGHTS, WHOLE, recipe_for
from memline.models.tokenizer import Tokens, shared_vocabulary

# onnxruntime reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Floats = NDArray[np.float32]


@cache
def _has_vnni() -> bool:
    """Whether the processor is known to sum int8 products in 32 bits. Only Linux says."""
    processors = Path("/proc/cpuinfo")
    return processors.exists() and "_vnni" in processors.read_text("utf-8")


def open_session(folder: Path, graph: str | Path = WHOLE) -> Any:
    """`graph` names one of a shipped model's graphs, or is a gzipped one that reads the same weights."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if not _has_vnni():
        # Or int8 sums overflow on x86, and vectors come out wrong. With VNNI it is slower, for nothing.
        options.add_session_config_entry("session.x64quantprecision", "1")
    manifest = manifest_of(folder)
    source: Path | bytes = folder / GRAPH
    if WEIGHTS in manifest and (recipe := recipe_for(manifest["model"])):
        # The weights are mapped from their file, so processes share the large embedding table.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        source = gzip.decompress(graph.read_bytes()) if isinstance(graph, Path) else recipe.graph(graph)
    elif graph != WHOLE:
        raise ConfigError(f"only the default models have inner layers to read, and {folder.name} is not one")
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def _infer(session: Any, tokens: Tokens) -> Floats:
    feed = {each.name: np.array([tokens[each.name]], dtype=np.int64) for each in session.get_inputs()}
    output: Floats = session.run(None, feed)[0][0]
    return output


class Graph:
    """Runs each text by itself, several at a time.

    Int8 models scale by the whole batch, so in a batch a text's result would depend on its
    neighbours, and what is remembered would depend on import order.
    """

    def __init__(self, folder: Path, threads: int, graph: str | Path = WHOLE) -> None:
        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(open_session, folder, graph)
            self._vocabulary = shared_vocabulary(folder / TOKENIZER)
        self._session = opening.result()
        self._threads = threads or min(4, os.cpu_count() or 1)

    def run(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> Floats:
        if self._threads == 1 or len(texts) == 1:
            return np.stack([self._run_one(text) for text in texts])
        with ThreadPoolExecutor(self._threads) as pool:
            return np.stack(list(pool.map(self._run_one, texts)))

    def run_words(self, words: Sequence[str]) -> Floats:
        """For a graph with an output for each token: that of each word's first one."""
        ids, firsts = self._vocabulary.words(words)
        return _infer(self._session, {"input_ids": ids})[firsts]

    def _run_one(self, text: str | tuple[str, str]) -> Floats:
        texts = (text,) if isinstance(text, str) else text
        return _infer(self._session, self._vocabulary.tokens(*texts))
