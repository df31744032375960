"""Cutting words into the pieces of a Unigram vocabulary, exactly as the `tokenizers` library does.

The library's own model builds a trie, which for 250,000 pieces takes a second and holds 280 MB in every
process. A dictionary does the same job, and the library still does all that comes before and after.
"""

import json
from array import array
from typing import Any

from tokenizers import PreTokenizedString, Token, Tokenizer
from tokenizers.pre_tokenizers import PreTokenizer

# An unknown character scores this much less than the rarest piece.
_UNKNOWN_PENALTY = 10


def fits(definition: dict[str, Any]) -> bool:
    model, words = definition["model"], definition["pre_tokenizer"]
    plain = model.get("unk_id") is not None and not model.get("byte_fallback")
    # Each stretch between added tokens is cut by itself, so none can be told to be the first.
    return model.get("type") == "Unigram" and plain and bool(words) and '"first"' not in json.dumps(words)


def tokenizer_of(definition: dict[str, Any]) -> Tokenizer:
    """Its model is a stub, since the words reach it already cut."""
    added = {each["content"]: each["id"] for each in definition["added_tokens"]}
    stub = {"type": "WordLevel", "vocab": added, "unk_token": ""}
    tokenizer = Tokenizer.from_str(json.dumps(definition | {"model": stub}))
    tokenizer.pre_tokenizer = PreTokenizer.custom(_Pieces(definition["model"], tokenizer.pre_tokenizer))
    return tokenizer


class _Pieces:
    def __init__(self, model: dict[str, Any], words: PreTokenizer) -> None:
        self._words = words
        self._ids = {piece: number for number, (piece, _) in enumerate(model["vocab"])}
        self._scores = array("d", [score for _, score in model["vocab"]])
        self._longest = max(map(len, self._ids))
        self._unknown: int = model["unk_id"]
        self._unknown_score = min(self._scores) - _UNKNOWN_PENALTY

    def pre_tokenize(self, text: PreTokenizedString) -> None:
        text.tokenize(self._tokens)

    def _tokens(self, text: str) -> list[Token]:
        words = self._words.pre_tokenize_str(text)
        return [Token(each, "", (0, 0)) for word, _ in words for each in self._likeliest(word)]

    def _likeliest(self, word: str) -> list[int]:
        """Of equal cuts, that with the longer last piece. Unknown characters in a row are one piece."""
        id_of, scores = self._ids.get, self._scores
        totals, last_pieces = [0.0], [(0, 0)]
        for end in range(1, len(word) + 1):
            best, last = float("-inf"), (0, 0)
            for start in range(max(end - self._longest, 0), end):
                piece = id_of(word[start:end])
                if piece is not None and (total := totals[start] + scores[piece]) > best:
                    best, last = total, (start, piece)
            if piece is None and (total := totals[-1] + self._unknown_score) > best:
                best, last = total, (end - 1, self._unknown)
            totals.append(best)
            last_pieces.append(last)
        found: list[int] = []
        end = len(word)
        while end:
            end, number = last_pieces[end]
            if number != self._unknown or found[-1:] != [number]:
                found.append(number)
        return found[::-1]
