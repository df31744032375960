"""The short cuts in loading a model change nothing that it gives."""

import numpy as np
import pytest

from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.models.cache import TOKENIZER, ensure_exported
from memline.models.graph import Graph, run_once
from memline.models.tokenizer import shared_vocabulary, tokens_once


@pytest.fixture
def folder():
    return ensure_exported(load_settings().model_cache, "embedder", DEFAULT_EMBEDDING_MODEL)


def test_an_excerpt_of_the_vocabulary_gives_the_same_tokens_as_the_whole(folder):
    whole = shared_vocabulary(folder / TOKENIZER)
    for text in (
        " Which  ｄａｔａｂａｓｅ does the ﬁrst cafe\u0301 use?\n",
        "我们用什么数据库？ Привет 🦩 \U00013000\U00013001x ▁ ",
        "a <mask> and </s> typed out, ＜s＞ too",
        "＜unk＞ " + "longer than the model reads " * 60,
        "",
    ):
        assert tokens_once(folder / TOKENIZER, text) == whole.tokens(text)


def test_a_single_run_gives_the_same_vector_as_a_loaded_graph(folder):
    texts = ["Where do I live? 我住在哪里？"]
    assert np.array_equal(run_once(folder, texts), Graph(folder, 1).run(texts))


def test_equal_tokenizer_files_are_loaded_once(folder, tmp_path):
    (tmp_path / TOKENIZER).write_bytes((folder / TOKENIZER).read_bytes())
    assert shared_vocabulary(folder / TOKENIZER) is shared_vocabulary(tmp_path / TOKENIZER)
