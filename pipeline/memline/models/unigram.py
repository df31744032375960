"""Cutting words into the pieces of a Unigram vocabulary, exactly as the `tokenizers` library does.

The library's own model builds a trie, which for 250,000 pieces takes a second and holds 280 MB in every
process. A sorted list does the same job, and the library still does all that comes before and after.
"""

import io
import json
from array import array
from bisect import bisect_left, bisect_right
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from tokenizers import PreTokenizedString, Token, Tokenizer
from tokenizers.pre_tokenizers import PreTokenizer

from memline.config.files import replace_file

# An unknown character scores this much less than the rarest piece.
_UNKNOWN_PENALTY = 10
_BETWEEN_PIECES = "\0"
_HEAD = itemgetter(slice(2))
_MOST_GROUPS = 50_000

Parts = dict[str, bytes]


def tokenizer_of(definition: bytes, shortcut: Path) -> Tokenizer | None:
    """None if it is of another kind. Parsing takes half a second, so the result is kept in `shortcut`."""
    if b'"Unigram"' not in definition:
        return None
    if (parts := _kept(shortcut)) is None:
        if not _fits(parsed := json.loads(definition)):
            return None
        _keep(parts := _parts(parsed), shortcut)
    tokenizer = Tokenizer.from_buffer(parts["tokenizer"])
    tokenizer.pre_tokenizer = PreTokenizer.custom(_Pieces(parts, tokenizer.pre_tokenizer))
    return tokenizer


def _fits(definition: dict[str, Any]) -> bool:
    model, words = definition["model"], definition["pre_tokenizer"]
    if model.get("type") != "Unigram" or model.get("unk_id") is None or model.get("byte_fallback"):
        return False
    # Each stretch between added tokens is cut by itself, so none can be told to be the first.
    plain = bool(words) and '"first"' not in json.dumps(words)
    return plain and not any(_BETWEEN_PIECES in piece for piece, _ in model["vocab"])


def _parts(definition: dict[str, Any]) -> Parts:
    """The tokenizer's model is a stub, since the words reach it already cut."""
    added = {each["content"]: each["id"] for each in definition["added_tokens"]}
    stub = {"type": "WordLevel", "vocab": added, "unk_token": ""}
    pieces, scores = zip(*definition["model"]["vocab"], strict=True)
    ids = dict(sorted({piece: number for number, piece in enumerate(pieces)}.items()))
    return {
        "tokenizer": json.dumps(definition | {"model": stub}).encode(),
        "pieces": _BETWEEN_PIECES.join(ids).encode(),
        "ids": array("i", ids.values()).tobytes(),
        "scores": array("d", scores).tobytes(),
        "unknown": json.dumps([definition["model"]["unk_id"], min(scores) - _UNKNOWN_PENALTY]).encode(),
    }


def _kept(file: Path) -> Parts | None:
    try:
        with ZipFile(file) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (OSError, EOFError, BadZipFile):
        return None


def _keep(parts: Parts, file: Path) -> None:
    """Where the cache is read-only, each process parses for itself."""
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    with suppress(OSError):
        replace_file(file, content.getvalue())
        file.chmod(0o644)


class _Group(NamedTuple):
    pieces: dict[str, tuple[int, float]]
    """The id and the score of each."""
    longest: int


class _Groups(dict[str, _Group]):
    """The pieces by their first two characters. Each group is gathered at first use, and few ever are."""

    def __init__(self, parts: Parts) -> None:
        self._sorted = parts["pieces"].decode().split(_BETWEEN_PIECES)
        self._ids, self._scores = array("i", parts["ids"]), array("d", parts["scores"])

    def __missing__(self, head: str) -> _Group:
        first, end = (find(self._sorted, head, key=_HEAD) for find in (bisect_left, bisect_right))
        found = zip(self._sorted[first:end], self._ids[first:end], strict=True)
        pieces = {piece: (number, self._scores[number]) for piece, number in found}
        if len(self) > _MOST_GROUPS:
            self.clear()
        return self.setdefault(head, _Group(pieces, max(map(len, pieces), default=0)))


class _Pieces:
    def __init__(self, parts: Parts, words: PreTokenizer) -> None:
        self._words = words
        self._groups = _Groups(parts)
        self._unknown_piece: tuple[int, float] = tuple(json.loads(parts["unknown"]))

    def pre_tokenize(self, text: PreTokenizedString) -> None:
        text.tokenize(self._tokens)

    def _tokens(self, text: str) -> list[Token]:
        words = [word for word, _ in self._words.pre_tokenize_str(text)]
        cuts = {word: self._likeliest(word) for word in set(words)}
        return [Token(each, "", (0, 0)) for word in words for each in cuts[word]]

    def _likeliest(self, word: str) -> list[int]:
        """Of equal cuts, that with the longer last piece. Unknown characters in a row are one piece."""
        size, groups = len(word), self._groups
        totals, last_pieces = [0.0] + [float("-inf")] * size, [(0, 0)] * (size + 1)
        for start, character in enumerate(word):
            so_far = totals[start]
            number, score = groups[character].pieces.get(character, self._unknown_piece)
            if so_far + score > totals[start + 1]:
                totals[start + 1], last_pieces[start + 1] = so_far + score, (start, number)
            pieces, longest = groups[word[start : start + 2]]
            for end in range(start + 2, min(start + longest, size) + 1):
                if (piece := pieces.get(word[start:end])) and so_far + piece[1] > totals[end]:
                    totals[end], last_pieces[end] = so_far + piece[1], (start, piece[0])
        found: list[int] = []
        end = len(word)
        while end:
            end, number = last_pieces[end]
            if number != self._unknown_piece[0] or found[-1:] != [number]:
                found.append(number)
        return found[::-1]
