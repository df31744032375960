"""Read the labelled statements and messages, and derive variants of them."""

import json
import random
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from memline.backends.local.messages import own_sentences
from memline.backends.local.sentences import Sentence, as_one_remark, split_sentences, without_question
from memline.domain.extraction import Turn
from memline.text.words import has_cjk

STATEMENTS = Path(__file__).parent
PAIRS = Path(__file__).parents[1] / "pairs"
FOLDS = 5
JOINTS = (", ", ", ", " and ", ", and ", " so ", ", also ", " but ", " - ")
TYPES = ("fact", "preference", "decision")
LASTING = (*TYPES, "lasting")
MARKS = {"f": "fact", "p": "preference", "d": "decision", "t": "temporary", "q": "frame"}
DEFENSIBLE = "maybe"
"""The label of what could be kept or not. It is learned as lasting, at half weight, and is not counted."""

Example = tuple[str, str, float]
"""A text, its label and its weight."""

_MARKED = re.compile(r"\[\[(\w) (.+?)\]\]", re.DOTALL)
_GRADE = re.compile(r"<(\d)>")
_GRADE_AT = re.compile(r"(\d)@(\d+)")
_UNGRADED = {"none": 0, "frame": 0, "foreign": 0, DEFENSIBLE: 6}
_NEIGHBOURS = 20
_SPAN = re.compile(r"(\w):(\d+)-(\d+)")
_SPEAKER = re.compile(r"(\w+)> ")
_SINGULAR = re.compile(r"\b(?:i|my|me|im)\b|我(?!们)", re.IGNORECASE)
_SHARED = re.compile(r"\b(?:we|our|us|repo|project|codebase|app)\b|我们|项目|仓库", re.IGNORECASE)


@dataclass(frozen=True)
class Message:
    """A labelled message. A line of a TSV file is a message with one label for all of it."""

    text: str
    sentences: list[Sentence]
    labels: list[str]
    source: str
    """`coding`, `everyday`, `frames`, `pairs` or `prompts`."""
    whole: bool = False
    """It was written as a whole message, and has a label for each sentence."""
    named: bool = False
    fold: int = 0
    before: str = ""
    derived: bool = False
    """It was made from other examples, and only trains the `keep` and `domain` heads."""
    spans: Sequence[tuple[int, int, str]] = ()
    """Where the labelled words of a whole message start and end."""
    grades: Mapping[int, int] = field(default_factory=dict)
    """By where a sentence starts: how plainly it lasts, from 0 to 9."""

    @property
    def chances(self) -> list[float]:
        """How likely each sentence is to be worth keeping. A lasting label is a second opinion of 9."""
        found = []
        for sentence, label in zip(self.sentences, self.labels, strict=True):
            given = (grade for at, grade in self.grades.items() if sentence.start <= at < sentence.end)
            grade = max(given, default=_UNGRADED.get(label, 9))
            found.append(max(((grade + 9) / 2 if label in LASTING else grade) - 1, 0) / 8)
        return found

    @property
    def weight(self) -> float:
        return {"pairs": 0.5, "frames": 2.0, "prompts": 3.0}.get(self.source, 1.0) * (
            0.5 if self.derived else 1.0
        )


def rows(path: Path, labels: set[str] | None = None) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        label, _, text = line.partition("\t")
        if not text.strip() or "\t" in text or (labels and label not in labels):
            raise SystemExit(f"{path}:{number}: expected a known label, a tab and a text")
        yield label, text.strip()


def single(text: str, label: str, source: str, key: str) -> Message:
    return Message(text, [Sentence(text, 0, 0)], [label], source, fold=zlib.crc32(key.encode()) % FOLDS)


def marked_message(line: str, source: str) -> Message:
    speaker = _SPEAKER.match(line)
    graded = line[speaker.end() if speaker else 0 :].replace("\\n", "\n")
    grades = {
        grade.start() - number * len("<9>"): int(grade[1])
        for number, grade in enumerate(_GRADE.finditer(_MARKED.sub(r"\2", graded)))
    }
    marked = _GRADE.sub("", graded)
    text, spans = _MARKED.sub(r"\2", marked), []
    for number, mark in enumerate(_MARKED.finditer(marked)):
        start = mark.start() - number * len("[[f ]]")
        spans.append((start, start + len(mark[2]), {**MARKS, "m": DEFENSIBLE}[mark[1]]))
    # What follows a frame stays in, so that the second stage learns what frames do.
    sentences = split_sentences(text) if "[[q " in line else own_sentences(turn_of(text))
    fold = zlib.crc32(_GRADE.sub("", line).encode()) % FOLDS
    labels = _labels(sentences, spans)
    return Message(text, sentences, labels, source, True, bool(speaker), fold, spans=spans, grades=grades)


def turn_of(text: str) -> Turn:
    return Turn(position=1, role="user", text=text, at=datetime(2026, 1, 1, tzinfo=UTC), new=True)


def _labels(sentences: Sequence[Sentence], spans: Sequence[tuple[int, int, str]]) -> list[str]:
    sure_first = sorted(spans, key=lambda span: span[2] == DEFENSIBLE)
    return [
        next((label for start, end, label in sure_first if start < each.end and each.start < end), "none")
        for each in sentences
    ]


def labelled_prompts(path: Path, part: str) -> Iterator[Message]:
    """The real prompts of one part."""
    records = map(json.loads, filter(None, path.read_text("utf-8-sig").split("\n")))
    prompts = {(each["repo"], each["message"]): each for each in records}
    for line in (STATEMENTS / "prompts/labels.tsv").read_text("utf-8").splitlines():
        repository, message_id, its_part, marks = line.split("\t")
        if (prompt := prompts.get((repository, message_id))) is None:
            raise SystemExit(f"{path} lacks message {message_id} of {repository}")
        if its_part == part:
            spans = [(int(a), int(b), MARKS.get(mark, DEFENSIBLE)) for mark, a, b in _SPAN.findall(marks)]
            sentences = own_sentences(turn_of(prompt["text"]))
            yield Message(
                prompt["text"],
                sentences,
                _labels(sentences, spans),
                "prompts",
                whole=True,
                before=prompt["before"],
                spans=spans,
                grades={int(at): int(grade) for grade, at in _GRADE_AT.findall(marks)},
            )


def prompt_messages(path: Path) -> list[Message]:
    # Neighbours are often of one conversation, so they share a fold.
    # The client's notices fill a quarter of the prompts, and differ only in their ends.
    messages = {
        each.text[:40]: replace(each, fold=number // _NEIGHBOURS % FOLDS)
        for number, each in enumerate(labelled_prompts(path, "training"))
    }
    return list(messages.values())


def load_messages(prompts: Path | None) -> list[Message]:
    messages = prompt_messages(prompts) if prompts else []
    for path in sorted(STATEMENTS.glob("*.tsv")):
        source = path.stem.split("-")[0]
        messages += [
            single(text, label, source, text) for label, text in rows(path, {*MARKS.values(), "none"})
        ]
    for path in sorted(STATEMENTS.glob("messages/*.txt")):
        lines = path.read_text("utf-8-sig").splitlines()
        messages += [marked_message(line, path.stem.split("-")[0]) for line in lines]
    # The judge's remarks are lasting statements of no stated type. A pair stays within one fold.
    for path in sorted(PAIRS.glob("*.tsv")):
        for line in path.read_text("utf-8-sig").splitlines():
            relation, *remarks = line.split("\t")[:3]
            # The second of two that coexist is often a passing remark.
            lasting = remarks[:1] if relation == "coexists" else remarks
            messages += [single(text, "lasting", "pairs", line) for text in lasting]
    unique = {message.text: message for message in reversed(messages) if message.sentences}
    return list(reversed(unique.values()))


def restyled(text: str) -> str:
    """A tidy sentence as it is typed in haste, or the other way round."""
    if text[0].isupper():
        return text.lower().replace("'", "").rstrip(".?")
    return text[0].upper() + re.sub(r"\bi\b", "I", text[1:]) + ("." if text[-1].isalnum() else "")


def derived_messages(messages: Sequence[Message]) -> list[Message]:
    """Variants that stop tidiness and length from passing for signs of a lasting statement."""
    singles = [each for each in messages if not each.whole and each.source in ("coding", "pairs")]
    derived = [
        replace(single(restyled(each.text), each.labels[0], each.source, ""), fold=each.fold)
        for each in singles
        if not has_cjk(each.text) and (each.source == "coding" or zlib.crc32(each.text.encode()) % 3 == 0)
    ]
    derived += [
        replace(single(restyled(each.text), each.labels[0], "everyday", ""), fold=each.fold)
        for each in messages
        if each.source == "everyday" and not each.whole and each.text.isascii() and len(each.text) < 50
    ]
    for each in messages:
        if (
            (remark := as_one_remark(each.text, each.sentences))
            and not each.named
            and {"frame", DEFENSIBLE}.isdisjoint(each.labels)
        ):
            label = next((label for label in each.labels if label != "none"), "none")
            derived.append(replace(single(remark.text, label, each.source, ""), fold=each.fold))
    for fold_, chinese in product(range(FOLDS), (False, True)):
        pool = [m for m in singles if (m.source, m.fold, has_cjk(m.text)) == ("coding", fold_, chinese)]
        idle = [each for each in pool if each.labels == ["none"]]
        for each in pool:
            chance = random.Random(each.text)
            other = max(idle, key=lambda m: zlib.crc32((each.text + m.text).encode()))
            parts = [part.rstrip(".。") for part in chance.sample([each.text, other.text], 2)]
            text = ("，" if chinese else chance.choice(JOINTS)).join(parts)
            derived.append(replace(single(text, each.labels[0], "coding", ""), fold=fold_))
    return [replace(each, derived=True) for each in derived]


def labelled_sentences(messages: Sequence[Message]) -> Iterator[tuple[str, str, str]]:
    """(text, label, source). What follows a frame is left out: alone, it reads like a true statement."""
    for message in messages:
        for sentence, label in zip(message.sentences, message.labels, strict=True):
            if label == DEFENSIBLE:
                continue
            yield sentence.text, label, message.source
            if label == "frame":
                break
            if lead := without_question(sentence):
                yield lead.text, label, message.source


def type_examples(messages: Sequence[Message]) -> list[Example]:
    return [(text, label, 1.0) for text, label, _ in labelled_sentences(messages) if label in TYPES]


def scope_examples(messages: Sequence[Message]) -> list[Example]:
    """Weak labels from the source and the pronouns, corrected by a few explicit ones."""
    examples = [(text, label, 5.0) for label, text in rows(STATEMENTS / "heads/scope.tsv")]
    for text, label, source in labelled_sentences(messages):
        if label in (*TYPES, "temporary"):
            own = label != "decision" and _SINGULAR.search(text) and not _SHARED.search(text)
            examples.append((text, "person" if source == "everyday" or own else "project", 1.0))
    return examples


def realistic_weight(message: Message, label: str) -> float:
    """Correct the mix of the examples towards that of real messages. `label` is one sentence's.

    Idle prompts count for still more, since history makes a missed memory cheaper than a wrong one.
    """
    idle = set(message.labels) == {"none"}
    if "frame" in message.labels:
        return 0.4 if message.whole else message.weight
    if message.source == "prompts":
        return 24.0 if idle else 3.0 if label == DEFENSIBLE else 6.0
    if message.source == "pairs":
        return 1.0
    weight = 3.0 if message.whole else message.weight
    if message.source == "everyday" and not idle:
        # What people say of their own lives is mostly worth keeping.
        return (2 if label == "none" else 3) * weight
    if message.source == "coding" and idle:
        # Half of these messages are lasting, but few real prompts are.
        return 7.0 if message.whole else weight
    return weight
