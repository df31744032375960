"""How likely each sentence of a message is to be worth keeping, given the message around it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from memline.backends.local.heads import Features, Weights
from memline.backends.local.sentences import Sentence, without_question
from memline.models.graph import Floats
from memline.text.words import word_count

_HINT_OF_A_FRAME = 0.3
_LONG_SENTENCE_WORDS = 25


@dataclass(frozen=True, slots=True)
class Reading:
    """What the heads make of one sentence by itself."""

    sentence: Sentence
    features: Features
    lasting: float
    temporary: float
    frame: float
    """It introduces words that are not the user's own: a story, a role, a text to translate."""
    technical: float
    kinds: Mapping[str, float]
    """If it lasts: how likely it is a fact, a preference or a decision."""

    @property
    def worth(self) -> float:
        return self.lasting + self.temporary


def texts_to_read(sentences: Sequence[Sentence]) -> list[str]:
    """The texts whose features `read` needs."""
    return [each.text for sentence in sentences for each in (sentence, without_question(sentence)) if each]


def read(sentence: Sentence, features: Mapping[str, Features], weights: Weights) -> Reading:
    """Read a sentence, or only the statement that leads into its question if that stands alone."""
    whole = _read(sentence, features[sentence.text], weights)
    if lead := without_question(sentence):
        part = _read(lead, features[lead.text], weights)
        if part.worth > 0.7 and whole.worth > 0.15:
            return part
    return whole


def _read(sentence: Sentence, features: Features, weights: Weights) -> Reading:
    kind = weights.heads["keep"](features)
    technical = weights.heads["domain"](features)["coding"]
    kinds = weights.heads["type"](features)
    return Reading(sentence, features, kind["lasting"], kind["temporary"], kind["frame"], technical, kinds)


def signals(readings: Sequence[Reading], message: str, named: bool) -> Floats:
    """A row for each sentence: its own score, and what the rest of the message says about it.

    `The button is blue` may be a fact when it stands alone. Among ten lines of a task it is a detail
    of that task, and after `Translate this:` it is not the user's statement at all.
    """
    count = len(readings)
    technical = _probability(sum(_logit(each.technical) for each in readings) / math.sqrt(count))
    worth = sum(each.worth for each in readings)
    pasted = 1 - sum(len(each.sentence.text) for each in readings) / len(message)
    rows, framed = [], 0.0
    for each in readings:
        idle_others = (count - 1 - (worth - each.worth)) / max(count - 1, 1)
        in_task = technical * idle_others
        rows.append(
            [
                1.0,
                _logit(each.worth),
                technical,
                in_task * each.kinds["preference"],
                in_task * (1 - each.kinds["preference"]),
                in_task * (count > 2),
                technical * pasted,
                technical * (count == 1),
                technical * (count == 1) * min(word_count(each.sentence.text) / _LONG_SENTENCE_WORDS, 1),
                technical * each.sentence.listed,
                technical * each.sentence.asks,
                (1 - technical) * idle_others,
                (1 - technical) * named,
                framed,
            ]
        )
        framed = max(framed, 2 * (each.frame - _HINT_OF_A_FRAME))
    return np.array(rows, dtype=np.float32)


def confidences(readings: Sequence[Reading], message: str, named: bool, weights: Weights) -> list[float]:
    return weigh(signals(readings, message, named), weights.context)


def weigh(rows: Floats, context: Floats) -> list[float]:
    """Confidences from signals. However lasting a sentence sounds, a clear frame overrules it."""
    ceilings = 1 - rows[:, -1] / 2
    return [
        min(_probability(float(logit)), float(top))
        for logit, top in zip(rows @ context, ceilings, strict=True)
    ]


def _logit(probability: float) -> float:
    bounded = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(bounded / (1 - bounded))


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
