"""Rebuild the keyless judge's weights from training/pairs, or cross-validate them.

python training/train_judge.py [--evaluate] [--memo FILE]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch.nn import functional

from memline.backends.local.judge.decision import decide, worth_reading
from memline.backends.local.judge.features import (
    BUCKETS,
    Wordings,
    close_features,
    hashed_grams,
    quick_features,
)
from memline.backends.local.judge.heads import Chances, Heads, PairHead, save_heads
from memline.backends.local.judge.reader import PairReader
from memline.backends.local.judge.surface import read
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.models.embedder import SentenceEmbedder
from memline.models.graph import Floats

PAIRS = Path(__file__).parent / "pairs"
WIDTH = 384
FOLDS = 5
HIDDEN_UNITS = 64
EPOCHS = 16
BATCH = 128
DROPOUT = 0.3
LEAST_PAIRS_PER_GRAM = 3
# Wide blocks are scaled down, or they would drown the few measures.
VECTOR_SCALE = 0.15
STATE_SCALE = 0.3
GRAM_SCALE = 0.6

# What a label becomes when its statements change places. A change does not read backwards.
_MIRRORED = {"repeats": "repeats", "later_says_more": "earlier_says_more"}


@dataclass(frozen=True, slots=True)
class Example:
    label: str
    """A field of `Chances`."""
    earlier: str
    later: str
    source: str
    mirrored: bool = False

    @property
    def wordings(self) -> Wordings:
        return read(self.earlier), read(self.later)


@dataclass(frozen=True, slots=True)
class Table:
    """One row for each example."""

    quick: Floats
    close: Floats
    grams: sparse.csr_array
    labels: np.ndarray


def load_examples() -> list[Example]:
    examples = []
    for path in sorted(PAIRS.rglob("*-*.tsv")):
        source = path.relative_to(PAIRS).as_posix().rpartition("-")[0]
        for line in path.read_text("utf-8").splitlines():
            label, earlier, later = line.split("\t")
            label = "later_says_more" if label == "refines" else label
            examples.append(Example(label, earlier, later, source))
            if label in _MIRRORED:
                examples.append(Example(_MIRRORED[label], later, earlier, source, mirrored=True))
    return examples


class Memo:
    """Stands in for both models and keeps their outputs, which take minutes to compute."""

    name = DEFAULT_EMBEDDING_MODEL

    def __init__(self, path: Path | None) -> None:
        cache = load_settings().model_cache
        self._embedder = SentenceEmbedder(DEFAULT_EMBEDDING_MODEL, cache, 1)
        self._reader = PairReader(self.name, cache, 1)
        self.tokens = self._reader.tokens
        self._path = path
        self._known: dict[str, Floats] = {}
        if path and path.exists():
            with np.load(path) as saved:
                self._known = dict(
                    zip(saved["keys"].tolist(), np.split(saved["rows"], saved["ends"]), strict=True)
                )

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._recall(texts, lambda text: self._embedder.embed([text]))

    def inferences(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        keys = ["\t".join(pair) for pair in pairs]
        return self._recall(keys, lambda key: self._reader.inferences([key.partition("\t")[::2]]))

    def save(self) -> None:
        if self._path:
            rows = list(self._known.values())
            ends = np.cumsum([len(row) for row in rows])[:-1]
            with self._path.open("wb") as file:
                np.savez(file, keys=list(self._known), rows=np.concatenate(rows), ends=ends)

    def _recall(self, keys: Sequence[str], compute: Callable[[str], Floats]) -> Floats:
        for key in keys:
            if key not in self._known:
                self._known[key] = compute(key)[0]
        return np.stack([self._known[key] for key in keys])


def tabulate(examples: Sequence[Example], memo: Memo) -> Table:
    wordings = [example.wordings for example in examples]
    quick = quick_features(wordings, memo, memo)
    cells = [(row, bucket) for row, pair in enumerate(wordings) for bucket in hashed_grams(*pair)]
    grams = sparse.csr_array((np.ones(len(cells), np.float32), np.transpose(cells)), (len(quick), BUCKETS))
    labels = np.array([Chances._fields.index(example.label) for example in examples])
    return Table(quick, close_features(wordings, quick, memo), grams, labels)


def fit_network(inputs: Floats, grams: sparse.csr_array, labels: np.ndarray, seed: int) -> list[Floats]:
    """The arrays of a `PairHead`, in order, for standardised inputs and the given gram columns."""
    torch.manual_seed(seed)
    hidden = torch.nn.Linear(inputs.shape[1], HIDDEN_UNITS)
    output = torch.nn.Linear(HIDDEN_UNITS, len(Chances._fields))
    by_gram = torch.zeros(grams.shape[1], len(Chances._fields), requires_grad=True)
    parameters = [*hidden.parameters(), *output.parameters(), by_gram]
    optimiser = torch.optim.AdamW(parameters, lr=2e-3, weight_decay=0.05, fused=True)
    batches = len(inputs) // BATCH
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, EPOCHS * batches)
    random = np.random.default_rng(seed)
    for _ in range(EPOCHS):
        for rows in np.array_split(random.permutation(len(inputs)), batches):
            kept = random.random((len(rows), inputs.shape[1]), np.float32) > DROPOUT
            units = hidden(torch.from_numpy(inputs[rows] * kept / (1 - DROPOUT))).relu()
            bags = grams[rows]
            buckets, starts = torch.tensor(bags.indices).long(), torch.tensor(bags.indptr[:-1]).long()
            scores = output(functional.dropout(units, DROPOUT))
            scores += functional.embedding_bag(buckets, by_gram, starts, mode="sum") * GRAM_SCALE
            optimiser.zero_grad()
            functional.cross_entropy(scores, torch.from_numpy(labels[rows])).backward()
            optimiser.step()
            schedule.step()
    arrays = hidden.weight.T, hidden.bias, output.weight.T, output.bias, by_gram * GRAM_SCALE
    return [array.detach().numpy() for array in arrays]


def fit_head(
    features: Floats, grams: sparse.csr_array, labels: np.ndarray, wide: Sequence[float], networks: int
) -> PairHead:
    """The mean of several networks, as one. `wide` scales the last columns."""
    mean, spread = features.mean(axis=0), features.std(axis=0)
    # A rare flag has next to no spread, and must not get a huge weight for it.
    scale = 1 / np.where(np.isin(features, (0, 1)).all(axis=0), spread.clip(min=0.25), spread)
    scale[-len(wide) :] *= wide
    common = np.flatnonzero(grams.sum(axis=0) >= LEAST_PAIRS_PER_GRAM)
    fitted = [
        fit_network((features - mean) * scale, grams[:, common], labels, seed) for seed in range(networks)
    ]
    hidden, hidden_bias, output, output_bias, by_gram = zip(*fitted, strict=True)
    weights = (np.hstack(hidden) * scale[:, None]).astype(np.float16)
    by_bucket = np.zeros((BUCKETS, len(Chances._fields)), np.float16)
    by_bucket[common] = np.mean(by_gram, axis=0)
    return PairHead(
        hidden=weights,
        hidden_bias=np.hstack(hidden_bias) - mean @ weights,
        output=np.vstack(output) / networks,
        output_bias=np.mean(output_bias, axis=0),
        grams=by_bucket,
    )


def fit(table: Table, rows: np.ndarray) -> Heads:
    vectors, states = [VECTOR_SCALE] * 5 * WIDTH, [STATE_SCALE] * 2 * WIDTH
    grams, labels = table.grams[rows], table.labels[rows]
    return Heads(
        fit_head(table.quick[rows], grams, labels, vectors, networks=1),
        fit_head(table.close[rows], grams, labels, vectors + states, networks=2),
    )


def folds_of(examples: Sequence[Example]) -> np.ndarray:
    """Pairs that share a sentence, even through other pairs, fall in one fold."""
    sentences, ends = np.unique([(each.earlier, each.later) for each in examples], return_inverse=True)
    first, second = ends.reshape(-1, 2).T
    links = sparse.coo_array((np.ones(len(first)), (first, second)), (len(sentences),) * 2)
    count, groups = connected_components(links, directed=False)
    return np.random.default_rng(0).integers(FOLDS, size=count)[groups[first]]


def held_out_chances(examples: Sequence[Example], table: Table) -> list[tuple[Chances, Chances]]:
    """Both heads' answers for each example, from weights that were fitted without it."""
    folds = folds_of(examples)
    heads = [fit(table, np.flatnonzero(folds != fold)) for fold in range(FOLDS)]
    buckets = np.split(table.grams.indices, table.grams.indptr[1:-1])
    return [
        (heads[fold].quick.chances(quick, grams), heads[fold].close.chances(close, grams))
        for fold, quick, close, grams in zip(folds, table.quick, table.close, buckets, strict=True)
    ]


def report(examples: Sequence[Example], chances: Sequence[tuple[Chances, Chances]]) -> None:
    """Print what became of the pairs of each source and label."""
    outcomes = ["dismissed", "coexists", "unsure", "replaces", "repeats", "refines"]
    tallies: dict[tuple[str, str], Counter[str]] = {}
    for example, (quick, close) in zip(examples, chances, strict=True):
        if not example.mirrored:
            verdict = decide(close, *example.wordings)
            outcome = "unsure" if verdict.unsure else verdict.relation.value
            tally = tallies.setdefault((example.source, example.label), Counter())
            tally[outcome if worth_reading(quick) else "dismissed"] += 1
    print(f"{'source':<22}{'label':<16}{'pairs':>6}", *(f"{outcome:>9}" for outcome in outcomes))
    for (source, label), tally in sorted(tallies.items()):
        shares = (f"{tally[outcome] / tally.total():9.3f}" for outcome in outcomes)
        print(f"{source:<22}{label:<16}{tally.total():6}", *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--evaluate", action="store_true", help="cross-validate and leave the weights alone")
    parser.add_argument("--memo", type=Path, help="keep the models' outputs in this file between runs")
    args = parser.parse_args()
    torch.set_num_threads(1)
    examples, memo = load_examples(), Memo(args.memo)
    table = tabulate(examples, memo)
    memo.save()
    if args.evaluate:
        report(examples, held_out_chances(examples, table))
    else:
        save_heads(fit(table, np.arange(len(examples))))


if __name__ == "__main__":
    main()
