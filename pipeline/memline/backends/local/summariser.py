"""The keyless summariser. It picks sentences and writes none, so it cannot invent anything."""

from collections.abc import Iterator, Sequence

import numpy as np

from memline.backends.local.sentences import split_sentences
from memline.models.embedder import Embedder
from memline.models.graph import Floats
from memline.text.words import has_cjk, word_count

_REDUNDANT = 0.85
_REDUNDANCY_COST = 0.5
_IMPORTANCE = 0.25
_CONCLUDING = 0.6
_SUPPORTS = 0.55
_MAX_SUPPORTING_PASSAGES = 3
_LEAST_CONCLUSION_WORDS = 5
# Bounds the time that a long document takes.
_MAX_SENTENCES = 1500
_CONCLUSIONS = (
    "In conclusion, the results show that this is the case.",
    "We therefore recommend this option.",
    "We decided to do this.",
    "The main finding is that it works better.",
)


class LocalSummariser:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def summarise(self, topic: str, statements: Sequence[str], max_words: int) -> str:
        """The most central statements that fit and do not repeat each other, in the order given."""
        statements = [" ".join(each.split()) for each in statements if each.strip()]
        if not statements or max_words < 1:
            return ""
        embedded = self._embedder.embed([topic, *statements])
        vectors = embedded[1:]
        importance = np.linspace(_IMPORTANCE, 0, len(statements), dtype=np.float32)
        merit = _centrality(vectors) + importance + _IMPORTANCE * (vectors @ embedded[0])
        sentences = [_closed(each) for each in statements]
        chosen = sorted(_pick(vectors, merit, [word_count(each) for each in sentences], max_words))
        if not chosen:
            return _shortened(statements[int(merit.argmax())], max_words)
        return " ".join(sentences[at] for at in chosen)

    def conclude(self, passages: Sequence[str], limit: int) -> list[tuple[str, list[int]]]:
        """Sentences that are central or sound like a finding, in the document's order."""
        homes = _statements_by_passage(passages)
        if not homes or limit < 1:
            return []
        texts = list(homes)
        embedded = self._embedder.embed([*_CONCLUSIONS, *texts])
        examples, vectors = embedded[: len(_CONCLUSIONS)], embedded[len(_CONCLUSIONS) :]
        merit = _centrality(vectors) + _CONCLUDING * (vectors @ examples.T).max(axis=1)
        conclusions = []
        for at in sorted(_pick(vectors, merit, [1] * len(texts), limit)):
            nearness = vectors @ vectors[at]
            near = [int(other) for other in np.argsort(-nearness) if nearness[other] >= _SUPPORTS]
            behind = dict.fromkeys(home for other in (at, *near) for home in homes[texts[other]])
            conclusions.append((texts[at], sorted(list(behind)[:_MAX_SUPPORTING_PASSAGES])))
        return conclusions


def _statements_by_passage(passages: Sequence[str]) -> dict[str, list[int]]:
    """Each sentence that could be a conclusion, with the passages that hold it."""
    homes: dict[str, list[int]] = {}
    for number, passage in enumerate(passages):
        for sentence in split_sentences(passage):
            if not sentence.asks:
                homes.setdefault(" ".join(sentence.text.split()), []).append(number)
    texts = [text for text in homes if word_count(text) >= _LEAST_CONCLUSION_WORDS] or list(homes)
    if len(texts) > _MAX_SENTENCES:
        texts = [texts[at] for at in np.linspace(0, len(texts) - 1, _MAX_SENTENCES, dtype=int)]
    return {text: homes[text] for text in texts}


def _centrality(vectors: Floats) -> Floats:
    centre = vectors.mean(axis=0)
    nearness: Floats = vectors @ centre / max(float(np.linalg.norm(centre)), 1e-9)
    return nearness


def _pick(vectors: Floats, merit: Floats, sizes: Sequence[int], room: int) -> Iterator[int]:
    """Maximal marginal relevance: the best that still fits, less its likeness to those picked."""
    likeness = np.zeros(len(vectors), dtype=np.float32)
    while (open_ := (np.array(sizes) <= room) & (likeness < _REDUNDANT)).any():
        best = int(np.where(open_, merit - _REDUNDANCY_COST * likeness, -np.inf).argmax())
        yield best
        room -= sizes[best]
        likeness = np.maximum(likeness, vectors @ vectors[best])


def _closed(statement: str) -> str:
    if statement.endswith((".", "!", "?", "…", "。", "！", "？")):
        return statement
    return statement + ("。" if has_cjk(statement) else ".")


def _shortened(statement: str, max_words: int) -> str:
    while (excess := word_count(statement + "…") - max_words) > 0 and statement:
        spaced = " " in statement and not has_cjk(statement)
        statement = statement.rsplit(" ", excess)[0] if spaced else statement[:-1].rstrip()
    return statement + "…"
