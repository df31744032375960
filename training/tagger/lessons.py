"""The labelled messages as the tagger's token ids and targets."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from statements.examples import DEFENSIBLE, Message, restyled, single
from tagger.encoder import LONGEST

from memline.backends.local.sentences import split_sentences
from memline.backends.local.windows import Word, windows

UNKNOWN = -1.0
SHARE_OF_AN_EPOCH = {"coding": 0.35, "everyday": 0.5, "pairs": 0.3, "frames": 0.5}
"""These were written to fit a label, so they are tidier than real messages. Others are read in full."""

Target = tuple[float, ...]
"""The chance of each of the tagger's labels."""
Tokenise = Callable[[Sequence[str]], tuple[list[int], list[int]]]


@dataclass(frozen=True)
class Lesson:
    """One window."""

    ids: list[int]
    firsts: list[int]
    """Each word's first token."""
    marked: list[float]
    """For each word, whether it states the thing worth keeping."""
    sentences: list[tuple[list[int], Target]]
    """The first tokens of each one's words, and its target."""
    weight: float


def epoch(messages: Sequence[Message], tokenise: Tokenise, chance: random.Random) -> list[Lesson]:
    idle = [each for each in messages if each.source == "prompts" and not each.spans and len(each.text) < 90]
    lessons: list[Lesson] = []
    for message in messages:
        if chance.random() < SHARE_OF_AN_EPOCH.get(message.source, 1):
            lessons += _lessons(message if message.whole else _varied(message, idle, chance), tokenise)
    return lessons


def _varied(message: Message, idle: Sequence[Message], chance: random.Random) -> Message:
    """Retyped, or put beside a real prompt, so that a real person's style is no sign of an idle message."""
    text = restyled(message.text) if chance.random() < 0.25 else message.text
    if message.source != "coding" or not idle or chance.random() > 0.3:
        return single(text, message.labels[0], message.source, "")
    other, first = chance.choice(idle).text.strip(), chance.random() < 0.5
    head, tail = (text, other) if first else (other, text)
    both = head + (" " if head[-1] in ".!?" else chance.choice((". ", "\n\n"))) + tail
    sentences = split_sentences(both)
    labels = [message.labels[0] if (each.start < len(head)) == first else "none" for each in sentences]
    return replace(message, text=both, sentences=sentences, labels=labels)


def _lessons(message: Message, tokenise: Tokenise) -> Iterator[Lesson]:
    targets = dict(zip(message.sentences, map(_target, message.labels, message.chances), strict=True))
    for window in windows(message.sentences):
        ids, firsts = tokenise([each.text for each in window])
        sentences = [
            ([first for first, word in zip(firsts, window, strict=True) if word.sentence == each], target)
            for each, target in targets.items()
        ]
        if len(ids) <= LONGEST:
            marked = [_marked(word, targets.get(word.sentence), message) for word in window]
            weight = {"prompts": 1.5, "pairs": 0.7}.get(message.source, 1.0)
            yield Lesson(ids, firsts, marked, [each for each in sentences if each[0]], weight)


def _target(label: str, chance: float) -> Target:
    return {"temporary": (0, 0, 1, 0), "foreign": (0, 0, 0, 1)}.get(label, (1 - chance, chance, 0, 0))


def _marked(word: Word, target: Target | None, message: Message) -> float:
    """Unknown where a label covers a whole line or question, of which only a part may matter."""
    if target is None:
        return UNKNOWN
    for start, end, mark in message.spans:
        if start < word.end and word.start < end:
            return UNKNOWN if mark == DEFENSIBLE or message.text[end - 1] == "?" else 1.0
    return 0.0 if message.spans or target[0] > 0.5 else UNKNOWN
