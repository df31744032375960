"""Turning text into a model's token ids.

A multilingual tokenizer has 250,000 pieces. It takes a second to build and holds 280 MB.
"""

import hashlib
import json
import threading
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

Tokens = dict[str, list[int]]
"""By the name of the model's input."""


class Vocabulary:
    def __init__(self, definition: bytes) -> None:
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_buffer(definition)

    def tokens(self, text: str, second: str | None = None) -> Tokens:
        """Of one text, or of a pair."""
        encoding = self.tokenizer.encode(text, second)
        return {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}


_loaded: WeakValueDictionary[bytes, Vocabulary] = WeakValueDictionary()
_loading = threading.Lock()


def shared_vocabulary(file: Path) -> Vocabulary:
    """Graphs whose tokenizer files are equal get the same one."""
    definition = file.read_bytes()
    key = hashlib.sha256(definition).digest()
    with _loading:
        return _loaded.get(key) or _loaded.setdefault(key, Vocabulary(definition))


def tokens_once(file: Path, text: str) -> Tokens:
    """The same tokens as the whole vocabulary gives, from only the pieces that occur in the text."""
    definition = json.loads(file.read_bytes())
    model = definition["model"]
    added = any(each["normalized"] or each["content"] in text for each in definition["added_tokens"])
    if model.get("type") != "Unigram" or model.get("byte_fallback") or added:
        return shared_vocabulary(file).tokens(text)
    pieces: list[tuple[str, float]] = model["vocab"]

    def having(ids: list[int]) -> Vocabulary:
        excerpt = {"vocab": [pieces[each] for each in ids], "unk_id": ids.index(model["unk_id"])}
        return Vocabulary(json.dumps(definition | {"model": model | excerpt, "added_tokens": []}).encode())

    # An unknown character is scored from the rarest piece.
    scores = [score for _, score in pieces]
    needed = {model["unk_id"], scores.index(min(scores))}
    words = _as_the_model_sees(text, having(sorted(needed)).tokenizer)
    ids = sorted(needed.union(number for number, (piece, _) in enumerate(pieces) if piece in words))
    encoding = having(ids).tokenizer.encode(text)
    # The markers around the text come with their true ids.
    marked = zip(encoding.ids, encoding.special_tokens_mask, strict=True)
    true_ids = [number if marker else ids[number] for number, marker in marked]
    return {"input_ids": true_ids, "token_type_ids": encoding.type_ids}


def _as_the_model_sees(text: str, tokenizer: Any) -> str:
    if tokenizer.normalizer:
        text = tokenizer.normalizer.normalize_str(text)
    if tokenizer.pre_tokenizer:
        text = "".join(word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text))
    return text
