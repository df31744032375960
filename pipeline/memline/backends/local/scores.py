"""How likely each sentence of a message is to be worth keeping, given the message around it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from memline.backends.local.heads import Features, Weights, classes_in
from memline.backends.local.sentences import Sentence, without_question
from memline.backends.local.tagger import Tagged
from memline.models.graph import Floats
from memline.text.words import word_count

_HINT_OF_A_FRAME = 0.3
_REMARK_WORDS = 15
_FRAGMENT_WORDS = 3
_PLAINLY = 2.0
_CODE = re.compile(
    r"`[^`\n]+`|```|(?<![\w/:.])[@~.]?[\w.-]*/[\w.-]+/"
    r"|\w\.(?:py|tsx?|jsx?|json|md|go|rs|java|ya?ml|toml|sql|sh)\b"
    r"|\b[a-z]+_[a-z_]+\b|\w\(\)| --[a-z]|\bPR\b"
)
_MUSES = re.compile(
    r"\b(?:I (?:\w+ly |just |still )?(?:think|feel|guess|suspect|believe|assume|reckon|wonder)"
    r"|my understanding"
    r"|as far as I|seems? (?:to|like)|why not|maybe|perhaps|probably)\b|我(?:觉得|感觉|猜)|也许|好像",
    re.IGNORECASE,
)
_RAMBLING_WORDS = 35
_LIKELY = 0.5
_UNSETTLED = 0.45
_CODE_EVIDENCE = 1.5
_MOST_CONTEXT_EVIDENCE = 3.0
_TAGGERS_SHARE, _WORTH_HEADS_SHARE, _CONTEXTS_SHARE = 0.4, 0.4, 0.2
_LENIENCE = 0.6
_SMALL_TALK = 0.05
# The heads doubt every sentence of a long message, which must not outweigh what the tagger reads in one.
_DEEPEST_DOUBT = 0.12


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
    tagged: Tagged | None = None

    @property
    def passes(self) -> bool:
        """If it is worth keeping, it is so only for days."""
        return sum(each.temporary - each.lasting for each in (self, self.tagged) if each) > 0

    @property
    def worth(self) -> float:
        return self.lasting + self.temporary


@dataclass(frozen=True, slots=True)
class Setting:
    """What is known of a message besides its own sentences."""

    text: str
    """The whole message, pastes included."""
    chat: bool = False
    """People are talking to each other."""
    before: str = ""
    """The turns that it follows."""
    lead_in: Features | None = None
    """The end of the last of those."""


def texts_to_read(sentences: Sequence[Sentence]) -> list[str]:
    """The texts whose features `read` needs."""
    return [each.text for sentence in sentences for each in (sentence, without_question(sentence)) if each]


def read(
    sentence: Sentence, features: Mapping[str, Features], weights: Weights, tagged: Tagged | None = None
) -> Reading:
    """Read a sentence. Of a question, only a statement within it can be worth keeping."""
    stated = without_question(sentence) or sentence
    own = features[stated.text]
    kind, kinds = weights.heads["keep"](own), weights.heads["type"](own)
    technical = weights.heads["domain"](own)["coding"]
    return Reading(stated, own, kind["lasting"], kind["temporary"], kind["frame"], technical, kinds, tagged)


def at_work(readings: Sequence[Reading], setting: Setting, weights: Weights) -> float:
    """How likely this is a coding conversation, from its wording, its code and the turn before."""
    evidence = sum(_logit(each.technical) for each in readings) / math.sqrt(len(readings))
    evidence += _CODE_EVIDENCE * sum(
        _CODE.search(text) is not None for text in (setting.text, setting.before)
    )
    if setting.lead_in is not None:
        context = _logit(weights.heads["domain"](setting.lead_in)["coding"]) / 2
        evidence += min(max(context, -_MOST_CONTEXT_EVIDENCE), _MOST_CONTEXT_EVIDENCE)
    return _probability(evidence)


def signals(readings: Sequence[Reading], setting: Setting, weights: Weights) -> Floats:
    """A row for each sentence: its own score, and what the rest of the message says about it.

    `The button is blue` may be a fact when it stands alone. Among ten lines of a task it is a detail
    of that task, and after `Translate this:` it is not the user's statement at all.
    """
    count = len(readings)
    technical = at_work(readings, setting, weights)
    worth = sum(each.worth for each in readings)
    pasted = 1 - sum(len(each.sentence.text) for each in readings) / len(setting.text)
    length = math.log(max(word_count(setting.text) / _REMARK_WORDS, 1))
    stated = [word_count(each.sentence.text) for each in readings if not each.sentence.asks]
    alone, brief = len(stated) == 1, sum(stated) <= _REMARK_WORDS
    classes = sorted(set(weights.classes.values()))
    rows, framed = [], 0.0
    for each in readings:
        idle_others = (count - 1 - (worth - each.worth)) / max(count - 1, 1)
        in_task = technical * idle_others
        words, present = word_count(each.sentence.text), classes_in(each.sentence.text, weights.classes)
        rows.append(
            [
                1.0,
                _logit(each.worth),
                technical,
                technical * _logit(each.worth),
                technical * min(length, 2),
                in_task * each.kinds["preference"],
                in_task * (1 - each.kinds["preference"]),
                in_task * (count > 2),
                technical * pasted,
                technical * alone,
                technical * (words <= _FRAGMENT_WORDS),
                technical * brief,
                technical * max(_logit(each.worth) - _PLAINLY, 0),
                technical * each.kinds["decision"],
                technical * each.sentence.listed,
                (1 - technical) * idle_others,
                (1 - technical) * setting.chat,
                *(technical * (name in present) for name in classes),
                framed,  # `_unframed` looks for it in the last place.
            ]
        )
        framed = max(framed, 2 * (each.frame - _HINT_OF_A_FRAME))
    return np.array(rows, dtype=np.float32)


def confidences(readings: Sequence[Reading], setting: Setting, weights: Weights) -> list[float]:
    """A question is never a fact."""
    rows = signals(readings, setting, weights)
    coding = at_work(readings, setting, weights) > 0.5
    return [
        0.0 if each.sentence.asks else min(_confidence(each, value, weights, coding, setting.chat), top)
        for each, value, top in zip(readings, weigh(rows, weights.context), _unframed(rows), strict=True)
    ]


def _confidence(reading: Reading, weighed: float, weights: Weights, coding: bool, chat: bool) -> float:
    """Three readers of English make different mistakes, so their odds are averaged."""
    # Where only its setting spoke for a sentence, the heads were wrong more often than right.
    alone = weighed if reading.worth >= _LIKELY or chat else min(weighed, _UNSETTLED)
    if reading.tagged is None:
        return min(alone, _UNSETTLED) if coding and _muses(reading.sentence.text) else alone
    together = _probability(
        _TAGGERS_SHARE * _logit(reading.tagged.worth)
        + _WORTH_HEADS_SHARE * _logit(weights.heads["worth"](reading.features)["worth"])
        + _CONTEXTS_SHARE * _logit(max(weighed, _DEEPEST_DOUBT))
        + _LENIENCE
    )
    if reading.sentence.within_question:  # The heads see only the fragment.
        return min(together, reading.tagged.worth)
    if reading.tagged.worth < _SMALL_TALK:
        return min(together, _UNSETTLED)
    # What people say of their own lives is mostly worth keeping, so there either can speak for it.
    return together if coding else max(together, alone)


def _muses(text: str) -> bool:
    """Thinking aloud about code settles nothing, however much it mentions."""
    return _MUSES.search(text) is not None or word_count(text) > _RAMBLING_WORDS


def weigh(rows: Floats, context: Floats) -> list[float]:
    """The heads' confidences, from signals."""
    return [
        min(_probability(float(logit)), top)
        for logit, top in zip(rows @ context, _unframed(rows), strict=True)
    ]


def _unframed(rows: Floats) -> list[float]:
    """However lasting a sentence sounds, a clear frame before it is a ceiling."""
    return [1 - float(framed) / 2 for framed in rows[:, -1]]


def _logit(probability: float) -> float:
    bounded = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(bounded / (1 - bounded))


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
