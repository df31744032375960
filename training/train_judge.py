"""Rebuild the keyless judge's weights from training/pairs, or cross-validate them.

python training/train_judge.py [--evaluate | --held-out] [--memo FILE]
"""

import argparse
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from pairs.examples import Example, held_out_examples, load_examples
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch.nn import functional

from memline.backends.local.judge.decision import decide, worth_reading
from memline.backends.local.judge.features import (
    BUCKETS,
    Surfaces,
    close_features,
    hashed_grams,
    quick_features,
)
from memline.backends.local.judge.heads import Chances, Heads, PairHead, load_heads, save_heads
from memline.backends.local.judge.reader import PairReader
from memline.backends.local.judge.surface import read
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.models.embedder import SentenceEmbedder
from memline.models.graph import Floats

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
# The close head never meets pairs that the quick head is this sure of, so it need not learn them.
PLAINLY_SEPARATE = 0.995


class Memo:
    """Stands in for both models and keeps their outputs, which take a quarter of an hour to compute."""

    name = DEFAULT_EMBEDDING_MODEL

    def __init__(self, path: str) -> None:
        cache = load_settings().model_cache
        self._embedder = SentenceEmbedder(self.name, cache, 1)
        self._reader = PairReader(self.name, cache, 1)
        self._file = sqlite3.connect(path, isolation_level=None)
        self._file.execute("pragma synchronous = off")
        self._file.execute("create table if not exists outputs (key text primary key, floats blob)")

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.stack(
            [self._kept("vector", lambda text: self._embedder.embed([text]), each) for each in texts]
        )

    def tokens(self, text: str) -> Floats:
        return self._kept("tokens", self._reader.tokens, text).reshape(-1, WIDTH)

    def inferences(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return np.stack(
            [self._kept("inference", lambda *two: self._reader.inferences([two]), *each) for each in pairs]
        )

    def _kept(self, kind: str, compute: Callable[..., Floats], *texts: str) -> Floats:
        key = "\t".join((kind, *texts))
        if row := self._file.execute("select floats from outputs where key = ?", (key,)).fetchone():
            return np.frombuffer(row[0], np.float32)
        floats = compute(*texts).astype(np.float32).ravel()
        self._file.execute("insert or ignore into outputs values (?, ?)", (key, floats.tobytes()))
        return floats


def surfaces_of(example: Example) -> Surfaces:
    return read(example.earlier), read(example.later)


class Table:
    """One row for each example."""

    def __init__(self, examples: Sequence[Example], memo: Memo) -> None:
        self._memo = memo
        self._surfaces = [surfaces_of(example) for example in examples]
        self.quick = quick_features(self._surfaces, memo, memo)
        self.buckets = [hashed_grams(*pair) for pair in self._surfaces]
        cells = np.transpose([(row, each) for row, buckets in enumerate(self.buckets) for each in buckets])
        self.grams = sparse.csr_array((np.ones(cells.shape[1], np.float32), cells), (len(examples), BUCKETS))
        self.labels = np.array([Chances._fields.index(example.label) for example in examples])

    def close(self, rows: Sequence[int]) -> Floats:
        """On demand, because the NLI model is slow and most pairs never reach it."""
        return close_features([self._surfaces[row] for row in rows], self.quick[rows], self._memo)

    def chances(self, heads: Heads, row: int) -> Chances | None:
        """None if the quick head dismisses the pair."""
        if not worth_reading(heads.quick.chances(self.quick[row], self.buckets[row]), *self._surfaces[row]):
            return None
        return heads.close.chances(self.close([row])[0], self.buckets[row])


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
    quick = fit_head(table.quick[rows], table.grams[rows], table.labels[rows], vectors, networks=1)
    separate = np.array([quick.chances(table.quick[row], table.buckets[row]).coexists for row in rows])
    hard = rows[(table.labels[rows] > 0) | (separate < PLAINLY_SEPARATE)].tolist()
    close = fit_head(table.close(hard), table.grams[hard], table.labels[hard], vectors + states, networks=2)
    return Heads(quick, close)


def folds_of(examples: Sequence[Example]) -> np.ndarray:
    """The pairs of a family fall in one fold, and so do others that share a sentence."""
    keys = [(each.family, each.family) if each.family else (each.earlier, each.later) for each in examples]
    sentences, ends = np.unique(keys, return_inverse=True)
    first, second = ends.reshape(-1, 2).T
    links = sparse.coo_array((np.ones(len(first)), (first, second)), (len(sentences),) * 2)
    count, groups = connected_components(links, directed=False)
    return np.random.default_rng(0).integers(FOLDS, size=count)[groups[first]]


def cross_validate(examples: Sequence[Example], table: Table) -> list[Chances | None]:
    folds = folds_of(examples)
    heads = [fit(table, np.flatnonzero(folds != fold)) for fold in range(FOLDS)]
    return [table.chances(heads[fold], row) for row, fold in enumerate(folds)]


def outcome_of(example: Example, chances: Chances | None) -> str:
    if not chances:
        return "dismissed"
    verdict = decide(chances, *surfaces_of(example))
    return "unsure" if verdict.unsure else verdict.relation.value


def report(examples: Sequence[Example], chances: Sequence[Chances | None]) -> None:
    """Print what became of the pairs of each source and label."""
    outcomes = ["dismissed", "coexists", "unsure", "replaces", "repeats", "refines"]
    tallies: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for example, each in zip(examples, chances, strict=True):
        if not example.mirrored:
            tallies[example.source, example.label][outcome_of(example, each)] += 1
    print(f"{'source':<22}{'label':<16}{'pairs':>6}", *(f"{outcome:>9}" for outcome in outcomes))
    for (source, label), tally in sorted(tallies.items()):
        shares = (f"{tally[outcome] / tally.total():9.3f}" for outcome in outcomes)
        print(f"{source:<22}{label:<16}{tally.total():6}", *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--evaluate", action="store_true", help="cross-validate and leave the weights alone")
    instead.add_argument(
        "--held-out", action="store_true", help="score the saved weights on the held-out pairs"
    )
    parser.add_argument(
        "--memo", default=":memory:", help="keep the models' outputs in this file between runs"
    )
    args = parser.parse_args()
    torch.set_num_threads(1)
    examples = held_out_examples() if args.held_out else load_examples()
    table = Table(examples, Memo(args.memo))
    if args.held_out:
        report(examples, [table.chances(load_heads(), row) for row in range(len(examples))])
    elif args.evaluate:
        report(examples, cross_validate(examples, table))
    else:
        save_heads(fit(table, np.arange(len(examples))))


if __name__ == "__main__":
    main()
