"""Which sentences of a message make one memory together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memline.backends.local.scores import Reading
from memline.backends.local.sentences import MAX_SENTENCE_WORDS, SHORT_REMARK_WORDS, Sentence
from memline.backends.local.standalone import opens_with_pronoun, stands_alone
from memline.text.words import tokens, word_count

LEAST_CONFIDENCE = 0.5
_IDLE = 0.15

_REFERRING = frozenset(
    {"it", "its", "that", "they", "them", "their", "those", "he", "him", "his", "she", "her", "there"}
    | {"now", "instead", "so", "because", "but", "too", "anymore"}
)
_LIMITS = re.compile(
    r"(?:except|unless|until|(?:al)?though|not|only (?:at|on|in|when|if|for|during))\b", re.IGNORECASE
)
_REFERRING_CJK = ("它", "他", "她", "那", "这", "现在", "所以", "因为", "但", "不过", "改", "换", "以后")


@dataclass(frozen=True, slots=True)
class Group:
    """Sentences in the order they were said. `main` is the one most surely worth keeping."""

    readings: tuple[Reading, ...]
    main: Reading
    confidence: float


def refers_back(text: str) -> bool:
    """Whether it opens in a way that needs what was said before."""
    opening = tokens(text)[:4]
    return not _REFERRING.isdisjoint(opening) or any(word.startswith(_REFERRING_CJK) for word in opening[:1])


def _qualifies(text: str) -> bool:
    """Whether it may limit or reverse what was said before."""
    return refers_back(text) or _LIMITS.match(text) is not None


def group(readings: Sequence[Reading], confidences: Sequence[float], *, chat: bool) -> list[Group]:
    """One group for each thing that was said.

    Separate facts stay apart, so that one can be replaced without the other. In a `chat` between
    people a turn tells one story, and its sentences mean little apart.
    """
    kept = [confidence >= LEAST_CONFIDENCE for confidence in confidences]
    short = sum(word_count(each.sentence.text) for each in readings) <= SHORT_REMARK_WORDS
    runs: list[list[int]] = []
    for at, reading in enumerate(readings):
        if not kept[at] and not _may_complete(reading, confidences[at], generous=short or chat):
            continue
        if runs and _fits([readings[each] for each in (*runs[-1], at)]):
            last = runs[-1][-1]
            both_kept = kept[at] and any(kept[each] for each in runs[-1])
            adjacent = last == at - 1 and _follows(readings[last].sentence, reading.sentence)
            if chat or (adjacent and _continues(readings[last], reading, short, both_kept)):
                runs[-1].append(at)
                continue
        runs.append([at])
    groups: list[Group] = []
    for run in runs:
        main = max(run, key=lambda at: (kept[at], not readings[at].passes, confidences[at]))
        if not kept[main]:
            continue
        whole = _made_whole(run, readings, groups, chat)
        # `I'm vegan. Go with option 2.` still says the first thing.
        if not whole and not any(_qualifies(readings[at].sentence.text) for at in run if at > main):
            whole = _made_whole([main], readings, groups, chat)
        if whole:
            groups.append(Group(whole, readings[main], confidences[main]))
    return groups


def _made_whole(
    run: Sequence[int], readings: Sequence[Reading], earlier: Sequence[Group], chat: bool
) -> tuple[Reading, ...]:
    """The run, with the sentence that its pronoun needs; nothing if it would make no sense alone."""
    found = tuple(readings[at] for at in run)
    if chat:
        return found
    if run[0] and opens_with_pronoun(found[0].sentence.text):
        before = readings[run[0] - 1]
        free = not earlier or earlier[-1].readings[-1] is not before
        beside = before.sentence.line == found[0].sentence.line and not before.sentence.asks
        if free and beside and _fits((before, *found)):
            found = (before, *found)
    said = " ".join(each.sentence.text for each in found)
    return found if stands_alone(said, cut=found[0].sentence.cut) else ()


def _may_complete(reading: Reading, confidence: float, *, generous: bool) -> bool:
    return not reading.sentence.asks and confidence >= (0.1 if generous else 0.25)


def _fits(readings: Sequence[Reading]) -> bool:
    return sum(word_count(each.sentence.text) for each in readings) <= MAX_SENTENCE_WORDS


def _follows(before: Sentence, after: Sentence) -> bool:
    """Words from the middle of a question do not go on from the sentence before it."""
    return before.line == after.line and not after.within_question


def _continues(before: Reading, after: Reading, short: bool, both_kept: bool) -> bool:
    if _qualifies(after.sentence.text):
        return True
    if not short:
        return False
    if not both_kept:
        return after.tagged is None or after.tagged.worth >= _IDLE
    return min(word_count(each.sentence.text) for each in (before, after)) <= 2
