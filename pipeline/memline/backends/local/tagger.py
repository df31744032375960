"""The fine-tuned reader of English messages. training/train_tagger.py writes its graph."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from memline.backends.local.judge.reader import NLI_MODEL
from memline.backends.local.sentences import Sentence
from memline.backends.local.windows import Word, is_latin, windows
from memline.models.cache import ensure_exported
from memline.models.graph import Floats, Graph
from memline.text.words import Span

GRAPH = Path(__file__).parent / "weights" / "tagger.onnx.gz"
LABELS = ("none", "lasting", "temporary", "foreign")


@dataclass(frozen=True, slots=True)
class Tagged:
    """One sentence, as read among the others of its message."""

    lasting: float
    temporary: float
    stated: Span | None
    """The longest run of words that state the thing worth keeping."""

    @property
    def worth(self) -> float:
        return self.lasting + self.temporary


class Tagger:
    """Loaded at first use."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._graph: Graph | None = None
        self._loading = threading.Lock()

    def read(self, sentences: Sequence[Sentence]) -> list[Tagged | None]:
        """None for a sentence that is not in English."""
        latin = [each for each in sentences if is_latin(each.text)]
        words = defaultdict(list)
        for window in windows(latin):
            for word, logits in zip(window, self._run(window), strict=True):
                words[word.sentence].append((word, logits))
        return [_tagged(words[each]) for each in sentences]

    def _run(self, window: Sequence[Word]) -> Floats:
        with self._loading:
            if self._graph is None:
                self._graph = Graph(ensure_exported(self._cache, "classifier", NLI_MODEL), 1, GRAPH)
        return self._graph.run_words([each.text for each in window])


def _tagged(words: Sequence[tuple[Word, Floats]]) -> Tagged | None:
    """A word has a logit for each label of its sentence, and a last one for being part of the statement."""
    if not words:
        return None
    logits = np.mean([row[:-1] for _, row in words], axis=0)
    odds = np.exp(logits - logits.max())
    chances = dict(zip(LABELS, (odds / odds.sum()).tolist(), strict=True))
    if chances["foreign"] > 0.5:
        return None
    runs = [
        [word for word, _ in run] for marked, run in groupby(words, lambda pair: pair[1][-1] > 0) if marked
    ]
    run = max(runs, key=len, default=None)
    stated = (run[0].start, run[-1].end) if run else None
    return Tagged(chances["lasting"], chances["temporary"], stated)
