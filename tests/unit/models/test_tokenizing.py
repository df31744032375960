"""The short cuts in loading a model change nothing that it gives."""

import random
from itertools import pairwise

import pytest
from tokenizers import Tokenizer

from memline.backends.local.judge.reader import NLI_MODEL
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.models.cache import TOKENIZER, ensure_exported
from memline.models.tokenizer import Vocabulary, shared_vocabulary


@pytest.fixture
def folder():
    return ensure_exported(load_settings().model_cache, "embedder", DEFAULT_EMBEDDING_MODEL)


@pytest.mark.parametrize(("kind", "name"), [("embedder", DEFAULT_EMBEDDING_MODEL), ("classifier", NLI_MODEL)])
def test_the_tokens_are_those_of_the_librarys_own_model(kind, name):
    file = ensure_exported(load_settings().model_cache, kind, name) / TOKENIZER
    ours, theirs = shared_vocabulary(file), Tokenizer.from_file(str(file))
    chance = random.Random(1)
    texts = [
        " Which  ｄａｔａｂａｓｅ does the ﬁrst cafe\u0301 use?\n",
        "我们用什么数据库？ Привет 🦩 \U00013000\U00013001x ▁ ",
        "a <mask> and </s> typed out, ＜s＞ and [SEP] [UNK] too",
        "＜unk＞\U00013000 " + "longer than the model reads " * 60,
        "---------- .......... 0000000 aaaaaaa \0",
        "",
    ]
    texts += ["".join(chance.choices("".join(texts), k=chance.randrange(300))) for _ in range(100)]

    for pair in [*zip(texts), *pairwise(texts)]:
        wanted = theirs.encode(*pair)
        assert ours.tokens(*pair) == {"input_ids": wanted.ids, "token_type_ids": wanted.type_ids}


def test_a_damaged_shortcut_is_made_again(folder, tmp_path):
    definition, shortcut = (folder / TOKENIZER).read_bytes(), tmp_path / "pieces.zip"
    shortcut.write_bytes(b"PK cut short")
    made = Vocabulary(definition, shortcut).tokens("Which database?")
    assert shortcut.stat().st_size > 1000
    assert made == Vocabulary(definition, shortcut).tokens("Which database?")


def test_equal_tokenizer_files_are_loaded_once(folder, tmp_path):
    (tmp_path / TOKENIZER).write_bytes((folder / TOKENIZER).read_bytes())
    assert shared_vocabulary(folder / TOKENIZER) is shared_vocabulary(tmp_path / TOKENIZER)
