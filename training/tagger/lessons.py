"""The labelled messages as the tagger's token ids and targets."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from statements.examples import (
    DEFENSIBLE,
    LASTING,
    STATEMENTS,
    Message,
    marked_message,
    restyled,
    rows,
    single,
)
from tagger.encoder import LONGEST

from memline.backends.local.sentences import split_sentences
from memline.backends.local.windows import Word, is_latin, windows

MESSAGES = Path(__file__).parent / "messages"
TARGETS = {
    "none": (1, 0, 0, 0),
    "frame": (1, 0, 0, 0),
    DEFENSIBLE: (0.4, 0.6, 0, 0),
    **dict.fromkeys(LASTING, (0, 1, 0, 0)),
    "temporary": (0, 0, 1, 0),
    "foreign": (0, 0, 0, 1),
}
UNKNOWN = -1.0
SHARE_OF_AN_EPOCH = {"coding": 0.35, "everyday": 0.5, "pairs": 0.3, "frames": 0.5}
"""These were written to fit a label, so they are tidier than real messages. Others are read in full."""

Tokenise = Callable[[Sequence[str]], tuple[list[int], list[int]]]


@dataclass(frozen=True)
class Lesson:
    """One window."""

    ids: list[int]
    firsts: list[int]
    """Each word's first token."""
    marked: list[float]
    """For each word, whether it states the thing worth keeping."""
    sentences: list[tuple[list[int], tuple[float, ...]]]
    """The first tokens of each one's words, and its target."""
    weight: float


def tagger_messages(shared: Sequence[Message]) -> list[Message]:
    """The extractor's English examples, the tagger's own, and other languages for it to stand back from."""
    foreign = {text for path in STATEMENTS.glob("*-other-*.tsv") for _, text in rows(path)}
    own = [
        marked_message(line, path.stem.split("-")[0])
        for path in sorted(MESSAGES.glob("*.txt"))
        for line in path.read_text("utf-8-sig").splitlines()
    ]
    return [
        single(each.text, "foreign", "foreign", "") if each.text in foreign else each
        for each in (*shared, *own)
        if each.sentences and is_latin(each.text) and not each.named
    ]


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
    labels = dict(zip(message.sentences, message.labels, strict=True))
    for window in windows(message.sentences):
        ids, firsts = tokenise([each.text for each in window])
        sentences = [
            (
                [first for first, word in zip(firsts, window, strict=True) if word.sentence == each],
                TARGETS[label],
            )
            for each, label in labels.items()
        ]
        if len(ids) <= LONGEST:
            marked = [_marked(word, labels.get(word.sentence), message) for word in window]
            weight = {"prompts": 1.5, "pairs": 0.7}.get(message.source, 1.0)
            yield Lesson(ids, firsts, marked, [each for each in sentences if each[0]], weight)


def _marked(word: Word, label: str | None, message: Message) -> float:
    """Unknown where a label covers a whole line or question, of which only a part may matter."""
    if label in ("none", "frame"):
        return 0.0
    if label is None or not message.spans:
        return UNKNOWN
    for start, end, mark in message.spans:
        if start < word.end and word.start < end:
            return UNKNOWN if mark == DEFENSIBLE or message.text[end - 1] == "?" else 1.0
    return 0.0
