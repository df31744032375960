"""Rebuild the keyless extractor's weights and print cross-validated figures. See README.md."""

import argparse
import json
import random
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from memline.config import load_settings
from memline.local.heads import BUCKETS, WEIGHTS, Features, Head, Weights, pieces
from memline.local.reading import read, signals, texts_to_read
from memline.local.sentences import Sentence, split_sentences, without_question
from memline.models.embedder import Embedder, SentenceEmbedder
from memline.text import fold, has_cjk

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STATEMENTS = Path(__file__).parent / "statements"
PAIRS = Path(__file__).parent / "pairs"
FOLDS = 5
COMMON_WORDS = 400
VECTOR_SCALE = 8.0
WORDING_SHARE, VECTOR_SHARE = 0.7, 0.45
RECALLED = 0.6
JOINTS = (", ", ", ", " and ", ", and ", " so ", ", also ", " but ", " - ")
TYPES = ("fact", "preference", "decision")
LASTING = (*TYPES, "lasting")
MARKS = {"f": "fact", "p": "preference", "d": "decision", "t": "temporary", "q": "frame"}
SMALL_HEADS = {
    "lead_in": {"proposal", "enquiry", "other"},
    "reply": {"agrees", "answers", "other"},
    "intent": {"request", "later", "other"},
}

Example = tuple[str, str, float]
"""A text, its label and its weight."""

_MARKED = re.compile(r"\[\[(\w) (.+?)\]\]", re.DOTALL)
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
    """`coding`, `everyday`, `frames` or `pairs`."""
    whole: bool = False
    """It was written as a whole message, and has a label for each sentence."""
    named: bool = False
    fold: int = 0
    derived: bool = False
    """It was made from other examples, and only trains the `keep` head."""

    @property
    def weight(self) -> float:
        return {"pairs": 0.5, "frames": 2.0}.get(self.source, 1.0) * (0.5 if self.derived else 1.0)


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
    marked = line[speaker.end() if speaker else 0 :].replace("\\n", "\n")
    text, spans = _MARKED.sub(r"\2", marked), []
    for number, mark in enumerate(_MARKED.finditer(marked)):
        start = mark.start() - number * len("[[f ]]")
        spans.append((start, start + len(mark[2]), MARKS[mark[1]]))
    sentences = split_sentences(text)
    labels = [
        next((label for start, end, label in spans if start < each.end and each.start < end), "none")
        for each in sentences
    ]
    return Message(text, sentences, labels, source, True, bool(speaker), zlib.crc32(line.encode()) % FOLDS)


def load_messages() -> list[Message]:
    messages = []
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
            if relation != "coexists":  # Many of those are passing remarks.
                messages += [single(text, "lasting", "pairs", line) for text in remarks]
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


def fit_head(examples: Sequence[Example], features: Mapping[str, Features], units: int = 16) -> Head:
    """Fit the two halves apart and add them. Fitted together, the wording crowds out the vector."""
    texts, labels, importance = zip(*examples, strict=True)
    grams = [features[text].grams for text in texts]
    values = np.concatenate([np.full(len(each), len(each) ** -0.5) for each in grams])
    offsets = np.cumsum([0, *map(len, grams)])
    wording = sparse.csr_matrix((values, np.concatenate(grams), offsets), shape=(len(texts), BUCKETS))
    few = len(texts) < 1000
    linear = LogisticRegression(C=300 if few else 20, max_iter=500, tol=3e-4)
    linear.fit(wording, labels, importance)
    network = MLPClassifier(
        (units,), alpha=0.02, learning_rate_init=0.002, max_iter=200 if few else 16, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # It stops early on purpose.
        network.fit(np.stack([features[text].vector for text in texts]) * VECTOR_SCALE, labels, importance)

    def per_label(weights: np.ndarray) -> np.ndarray:
        """scikit-learn keeps one column for two labels."""
        return np.concatenate([0 * weights, weights], axis=-1) if weights.shape[-1] == 1 else weights

    return Head(
        labels=tuple(linear.classes_.tolist()),
        grams=per_label(WORDING_SHARE * linear.coef_.T),
        hidden=network.coefs_[0] * VECTOR_SCALE,
        hidden_bias=network.intercepts_[0],
        output=per_label(VECTOR_SHARE * network.coefs_[1]),
        bias=per_label(WORDING_SHARE * linear.intercept_ + VECTOR_SHARE * network.intercepts_[1]),
    )


def labelled_sentences(messages: Sequence[Message]) -> Iterator[tuple[str, str, str]]:
    """(text, label, source). What follows a frame is left out: alone, it reads like a true statement."""
    for message in messages:
        for sentence, label in zip(message.sentences, message.labels, strict=True):
            yield sentence.text, label, message.source
            if label == "frame":
                break
            if lead := without_question(sentence):
                yield lead.text, label, message.source


def fit_reading_heads(messages: Sequence[Message], features: Mapping[str, Features]) -> dict[str, Head]:
    keep = [
        (text, "lasting" if label in LASTING else label, each.weight)
        for each in messages
        for text, label, _ in labelled_sentences([each])
    ]
    written = [each for each in messages if not each.derived]
    sentences = labelled_sentences(written)
    domain = [(text, source, 1.0) for text, _, source in sentences if source in ("coding", "everyday")]
    return {
        "keep": fit_head(keep, features, units=192),
        "domain": fit_head(domain, features),
        "type": fit_head(type_examples(written), features),
    }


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


def fit_context(messages: Sequence[Message], held_out: Sequence[np.ndarray]) -> np.ndarray:
    """Fit the second stage to scores from heads that never saw the sentence."""
    worth = [label not in ("none", "frame") for message in messages for label in message.labels]
    # Frames are far commoner among the examples than in real messages.
    importance = [
        (0.4 if "frame" in each.labels else 2.0) if each.whole else each.weight
        for each in messages
        for _ in each.labels
    ]
    model = LogisticRegression(C=1, fit_intercept=False, max_iter=1000)
    return model.fit(np.vstack(held_out), worth, importance).coef_[0].astype(np.float32)


def held_out_signals(
    messages: Sequence[Message], derived: Sequence[Message], features: Mapping[str, Features], blank: Weights
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each message, its signals and whether each sentence reads as lasting rather than temporary."""
    folds = [
        replace(
            blank, heads=fit_reading_heads([m for m in (*messages, *derived) if m.fold != fold_], features)
        )
        for fold_ in range(FOLDS)
    ]
    readings = [[read(each, features, folds[m.fold]) for each in m.sentences] for m in messages]
    return (
        [signals(each, m.text, m.named) for each, m in zip(readings, messages, strict=True)],
        [np.array([one.lasting >= one.temporary for one in each]) for each in readings],
    )


def report(
    messages: Sequence[Message], held_out: Sequence[np.ndarray], lasting: Sequence[np.ndarray]
) -> None:
    contexts = []
    for fold_ in range(FOLDS):
        others = [at for at, message in enumerate(messages) if message.fold != fold_]
        contexts.append(fit_context([messages[at] for at in others], [held_out[at] for at in others]))
    outcomes: dict[str, dict[str, list[bool]]] = {}
    calibration: dict[float, list[bool]] = {}
    for message, each, lasts in zip(messages, held_out, lasting, strict=True):
        confidence = 1 / (1 + np.exp(-each @ contexts[message.fold]))
        form = "messages" if message.whole else "zh" if has_cjk(message.text) else "en"
        outcome = outcomes.setdefault(f"{message.source} {form}", {"kept": [], "junk": []})
        if "temporary" not in message.labels:
            wanted = any(label in LASTING for label in message.labels)
            outcome["kept" if wanted else "junk"].append(bool((lasts & (confidence > RECALLED)).any()))
        for value, label in zip(confidence.tolist(), message.labels, strict=True):
            if value >= 0.5 and message.source != "pairs":
                calibration.setdefault(min(int(value * 10), 9) / 10, []).append(
                    label not in ("none", "frame")
                )
    for name, outcome in sorted(outcomes.items()):
        print(f"{name:18}", *(f"{k} {np.mean(v):.3f} of {len(v):<5}" for k, v in outcome.items() if v))
    print(
        "right by confidence", json.dumps({k: round(np.mean(v), 2) for k, v in sorted(calibration.items())})
    )


def accuracy(examples: Sequence[Example], features: Mapping[str, Features]) -> float:
    right = []
    for fold_ in range(FOLDS):
        head = fit_head([each for at, each in enumerate(examples) if at % FOLDS != fold_], features)
        for text, label, _ in examples[fold_::FOLDS]:
            odds = head(features[text])
            right.append(max(odds, key=odds.__getitem__) == label)
    return float(np.mean(right))


def topic_vectors(embedder: Embedder) -> tuple[tuple[str, ...], np.ndarray]:
    described = list(rows(STATEMENTS / "heads/topics.tsv"))
    vectors = embedder.embed([text for _, text in described])
    labels = np.array([label for label, _ in described])
    topics = tuple(dict.fromkeys(labels.tolist()))
    # Without what all topics share, none of them is near to everything.
    centres = np.stack([vectors[labels == topic].mean(axis=0) for topic in topics]) - vectors.mean(axis=0)
    return topics, centres / np.linalg.norm(centres, axis=1, keepdims=True)


def train(embedder: Embedder, *, figures: bool = True) -> Weights:
    messages = load_messages()
    derived = derived_messages(messages)
    others = {
        name: [(text, label, 1.0) for label, text in rows(STATEMENTS / f"heads/{name}.tsv", labels)]
        for name, labels in SMALL_HEADS.items()
    }
    others["scope"] = scope_examples(messages)
    texts = [text for message in messages for text in texts_to_read(message.sentences)]
    counts = Counter(fold(piece) for text in texts for piece in pieces(text))
    common = frozenset(word for word, _ in counts.most_common(COMMON_WORDS))
    classes = {
        word: name for name, words in rows(STATEMENTS / "heads/word_classes.tsv") for word in words.split()
    }
    blank = Weights(common, classes, {}, np.zeros(0, np.float32), *topic_vectors(embedder))
    texts += [text for message in derived for text in texts_to_read(message.sentences)]
    texts = list(dict.fromkeys(texts + [each[0] for examples in others.values() for each in examples]))
    features = dict(zip(texts, blank.features(texts, embedder.embed(texts)), strict=True))

    held_out, lasting = held_out_signals(messages, derived, features, blank)
    heads = fit_reading_heads([*messages, *derived], features)
    heads |= {name: fit_head(examples, features) for name, examples in others.items()}
    if figures:
        report(messages, held_out, lasting)
        for name, examples in {**others, "type": type_examples(messages)}.items():
            print(f"{name:18} right {accuracy(examples, features):.3f} of {len(examples)}")
    return replace(blank, heads=heads, context=fit_context(messages, held_out))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="where to write the weights")
    output = parser.parse_args().output
    train(SentenceEmbedder(MODEL, load_settings().model_cache)).save(output)


if __name__ == "__main__":
    main()
