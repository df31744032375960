"""Rebuild the keyless extractor's weights and print cross-validated figures. See README.md."""

import argparse
import json
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from statements.examples import (
    DEFENSIBLE,
    FOLDS,
    LASTING,
    STATEMENTS,
    Example,
    Message,
    derived_messages,
    labelled_sentences,
    load_messages,
    realistic_weight,
    rows,
    scope_examples,
    type_examples,
)
from tagger.corpus import tagger_messages

from memline.backends.local.heads import BUCKETS, WEIGHTS, Features, Head, Weights, pieces
from memline.backends.local.messages import lead_in_of
from memline.backends.local.scores import Setting, read, signals, texts_to_read, weigh
from memline.backends.local.sentences import Sentence, without_question
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.models.embedder import Embedder, SentenceEmbedder
from memline.text.words import fold, has_cjk

COMMON_WORDS = 400
VECTOR_SCALE = 8.0
WORDING_SHARE, VECTOR_SHARE = 0.7, 0.45
RECALLED = 0.6
DOMAINS = {"coding": "coding", "prompts": "coding", "everyday": "everyday"}
SMALL_HEADS = {
    "lead_in": {"proposal", "enquiry", "other"},
    "reply": {"agrees", "answers", "other"},
}


def fit_head(
    examples: Sequence[Example], features: Mapping[str, Features], units: int = 16, networks: int = 1
) -> Head:
    """Fit the two halves apart and add them. Fitted together, the wording crowds out the vector."""
    texts, labels, importance = zip(*examples, strict=True)
    grams = [features[text].grams for text in texts]
    values = np.concatenate([np.full(len(each), len(each) ** -0.5) for each in grams])
    offsets = np.cumsum([0, *map(len, grams)])
    wording = sparse.csr_matrix((values, np.concatenate(grams), offsets), shape=(len(texts), BUCKETS))
    few = len(texts) < 1000
    linear = LogisticRegression(C=300 if few else 20, max_iter=500, tol=3e-4)
    linear.fit(wording, labels, importance)
    vectors = np.stack([features[text].vector for text in texts]) * VECTOR_SCALE
    epochs = 200 if few else 14
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # They stop early on purpose.
        fitted = [
            MLPClassifier(
                (units,), alpha=0.02, learning_rate_init=0.002, max_iter=epochs, random_state=seed
            ).fit(vectors, labels, importance)
            for seed in range(networks)
        ]
    # Side by side, several networks are one wider network that gives their mean.
    output = np.vstack([each.coefs_[1] for each in fitted]) / networks
    output_bias = np.mean([each.intercepts_[1] for each in fitted], axis=0)

    def per_label(weights: np.ndarray) -> np.ndarray:
        """scikit-learn keeps one column for two labels."""
        return np.concatenate([0 * weights, weights], axis=-1) if weights.shape[-1] == 1 else weights

    return Head(
        labels=tuple(linear.classes_.tolist()),
        grams=per_label(WORDING_SHARE * linear.coef_.T),
        hidden=np.hstack([each.coefs_[0] for each in fitted]) * VECTOR_SCALE,
        hidden_bias=np.concatenate([each.intercepts_[0] for each in fitted]),
        output=per_label(VECTOR_SHARE * output),
        bias=per_label(WORDING_SHARE * linear.intercept_ + VECTOR_SHARE * output_bias),
    )


def fit_reading_heads(
    messages: Sequence[Message], features: Mapping[str, Features], networks: int = 1
) -> dict[str, Head]:
    keep = [
        (text, "lasting" if label in LASTING else label, each.weight)
        for each in messages
        for text, label, _ in labelled_sentences([each])
    ]
    keep += [
        (sentence.text, "lasting", each.weight / 2)
        for each in messages
        for sentence, label in zip(each.sentences, each.labels, strict=True)
        if label == DEFENSIBLE and not sentence.asks
    ]
    written = [each for each in messages if not each.derived]
    sentences = labelled_sentences(
        [each for each in messages if not each.derived or each.source == "everyday"]
    )
    domain = [(text, DOMAINS[source], 1.0) for text, _, source in sentences if source in DOMAINS]
    return {
        "keep": fit_head(keep, features, units=80, networks=networks),
        "domain": fit_head(domain, features),
        "type": fit_head(type_examples(written), features),
    }


def worth_examples(messages: Sequence[Message]) -> list[Example]:
    """A graded sentence is an example of both labels, each in proportion."""
    examples = []
    for message in tagger_messages(messages):
        if {"foreign", "frame"}.isdisjoint(message.labels):
            weight = 3.0 if message.source == "prompts" else 1.0 if message.whole else 0.3
            for sentence, chance in zip(message.sentences, message.chances, strict=True):
                shares = (("worth", chance), ("none", 1 - chance))
                examples += [(sentence.text, label, weight * share) for label, share in shares if share]
    return examples


def fit_context(messages: Sequence[Message], held_out: Sequence[np.ndarray]) -> np.ndarray:
    """Fit the second stage to scores from heads that never saw the sentence."""
    worth = [label not in ("none", "frame") for message in messages for label in message.labels]
    importance = [
        realistic_weight(each, label) * _states(sentence)
        for each in messages
        for label, sentence in zip(each.labels, each.sentences, strict=True)
    ]
    model = LogisticRegression(C=1, fit_intercept=False, max_iter=1000)
    return model.fit(np.vstack(held_out), worth, importance).coef_[0].astype(np.float32)


def _states(sentence: Sentence) -> bool:
    return not sentence.asks or without_question(sentence) is not None


def setting_of(message: Message, features: Mapping[str, Features]) -> Setting:
    lead_in = lead_in_of(message.before)
    return Setting(message.text, message.named, message.before, features[lead_in.text] if lead_in else None)


def idle_questions(messages: Sequence[Message]) -> list[Example]:
    """What a coding assistant really asks, before replies that settle nothing for long."""
    lead_ins = (lead_in_of(each.before) for each in messages if set(each.labels) == {"none"})
    return [(text, "other", 0.5) for text in sorted({each.text for each in lead_ins if each and each.asks})]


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
        [
            signals(each, setting_of(m, features), folds[m.fold])
            for each, m in zip(readings, messages, strict=True)
        ],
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
        labelled = zip(message.labels, message.sentences, strict=True)
        counted = [label != DEFENSIBLE and _states(sentence) for label, sentence in labelled]
        confidence = np.array(weigh(each, contexts[message.fold])) * counted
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


def topic_vectors(embedder: Embedder) -> tuple[tuple[str, ...], np.ndarray]:
    described = list(rows(STATEMENTS / "heads/topics.tsv"))
    vectors = embedder.embed([text for _, text in described])
    labels = np.array([label for label, _ in described])
    topics = tuple(dict.fromkeys(labels.tolist()))
    # Without what all topics share, none of them is near to everything.
    centres = np.stack([vectors[labels == topic].mean(axis=0) for topic in topics]) - vectors.mean(axis=0)
    return topics, centres / np.linalg.norm(centres, axis=1, keepdims=True)


def train(embedder: Embedder, prompts: Path | None) -> Weights:
    messages = load_messages(prompts)
    derived = derived_messages(messages)
    others = {
        name: [(text, label, 1.0) for label, text in rows(STATEMENTS / f"heads/{name}.tsv", labels)]
        for name, labels in SMALL_HEADS.items()
    }
    others["lead_in"] += idle_questions(messages)
    others["scope"] = scope_examples(messages)
    worth = worth_examples(messages)
    texts = [text for message in messages for text in texts_to_read(message.sentences)]
    counts = Counter(fold(piece) for text in texts for piece in pieces(text))
    common = frozenset(word for word, _ in counts.most_common(COMMON_WORDS))
    classes = {
        word: name for name, words in rows(STATEMENTS / "heads/word_classes.tsv") for word in words.split()
    }
    blank = Weights(common, classes, {}, np.zeros(0, np.float32), *topic_vectors(embedder))
    texts += [text for message in derived for text in texts_to_read(message.sentences)]
    texts += [lead_in.text for each in messages if (lead_in := lead_in_of(each.before))]
    texts += [each[0] for examples in (*others.values(), worth) for each in examples]
    texts = list(dict.fromkeys(texts))
    features = dict(zip(texts, blank.features(texts, embedder.embed(texts)), strict=True))

    held_out, lasting = held_out_signals(messages, derived, features, blank)
    heads = fit_reading_heads([*messages, *derived], features, networks=4)
    heads |= {name: fit_head(examples, features) for name, examples in others.items()}
    heads["worth"] = fit_head(worth, features, units=64, networks=3)
    report(messages, held_out, lasting)
    return replace(blank, heads=heads, context=fit_context(messages, held_out))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path, nargs="?", help="the real prompts, as JSON Lines")
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="where to write the weights")
    arguments = parser.parse_args()
    embedder = SentenceEmbedder(DEFAULT_EMBEDDING_MODEL, load_settings().model_cache)
    train(embedder, arguments.prompts).save(arguments.output)


if __name__ == "__main__":
    main()
