"""Tags for a statement: the topics nearest in meaning, then the names that it mentions."""

import re

import numpy as np

from memline.backends.local.heads import Weights
from memline.models.graph import Floats
from memline.text.words import CJK, MAX_TAGS, fold, has_cjk, normalise_tags

_LEAST_TAGS = 2
_CLOSE_SECOND = 0.85
_WORD = re.compile(r"(?<![A-Za-z0-9_/.'’@\[-])[A-Za-z][A-Za-z0-9]+(?:\.js|\+\+|#)?(?![A-Za-z0-9_/\]])")
_OPENS_SENTENCE = re.compile(rf"(?:^|[.!?:]\s+)[^\w{CJK}]*$")
_CALENDAR = frozenset(
    "monday tuesday wednesday thursday friday saturday sunday january february march april may june july "  # noqa: SIM905
    "august september october november december".split()
)


def tags_for(text: str, vector: Floats, weights: Weights) -> tuple[str, ...]:
    nearness = weights.topic_vectors @ vector
    first, second = np.argsort(-nearness)[:2]
    names = normalise_tags(name for name in _names(text) if fold(name) not in weights.common)
    tags = list(dict.fromkeys([weights.topics[first], *names]))
    if len(tags) < _LEAST_TAGS or nearness[second] >= _CLOSE_SECOND * nearness[first]:
        tags.insert(1, weights.topics[second])
    return tuple(dict.fromkeys(tags))[:MAX_TAGS]


def _names(text: str) -> list[str]:
    """Capitalised words within a sentence, and any Latin word within Chinese."""
    return [
        word[0]
        for word in _WORD.finditer(text)
        if word[0].lower().removesuffix("s") not in _CALENDAR
        and (
            has_cjk(text)
            or not word[0][1:].islower()
            or (word[0][0].isupper() and not _OPENS_SENTENCE.search(text, 0, word.start()))
        )
    ]
