"""Turning text into a model's token ids."""

import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakValueDictionary

Tokens = dict[str, list[int]]
"""By the name of the model's input."""
_MOST_TOKENS_OF_A_WORD = 6


class Vocabulary:
    def __init__(self, definition: bytes, shortcut: Path) -> None:
        from tokenizers import Tokenizer

        from memline.models import unigram

        self._tokenizer = unigram.tokenizer_of(definition, shortcut) or Tokenizer.from_buffer(definition)

    def tokens(self, text: str, second: str | None = None) -> Tokens:
        """Of one text, or of a pair."""
        encoding = self._tokenizer.encode(text, second)
        return {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}

    def words(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """A text's ids, and where each of its words begins. A long path or hash keeps only its two ends."""
        opening, closing = self.tokens("")["input_ids"]
        ids, firsts = [opening], []
        for word in words:
            pieces = self.tokens(word)["input_ids"][1:-1]
            del pieces[_MOST_TOKENS_OF_A_WORD // 2 : -_MOST_TOKENS_OF_A_WORD // 2]
            firsts.append(len(ids))
            ids += pieces
        return [*ids, closing], firsts


_loaded: WeakValueDictionary[str, Vocabulary] = WeakValueDictionary()
_loading = threading.Lock()


def shared_vocabulary(file: Path) -> Vocabulary:
    """Graphs whose tokenizer files are equal get the same one."""
    definition = file.read_bytes()
    key = hashlib.sha256(definition).hexdigest()
    shortcut = file.with_name(f"pieces-{key[:16]}.zip")
    with _loading:
        return _loaded.get(key) or _loaded.setdefault(key, Vocabulary(definition, shortcut))
