"""An exported model and its tokenizer."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memline.models.cache import TOKENIZER
from memline.models.sessions import open_session
from memline.models.shipped import WHOLE
from memline.models.tokenizer import Tokens, shared_vocabulary

Floats = NDArray[np.float32]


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
