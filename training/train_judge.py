"""Rebuild the keyless judge's weights from training/pairs, or cross-validate them.

python training/train_judge.py [--evaluate] [--memo FILE]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression

from memline.config import load_settings
from memline.local.judge import decide, worth_reading
from memline.local.pair_features import BUCKETS, Wordings, close_features, hashed_grams, quick_features
from memline.local.pair_heads import Chances, Head, Heads, save_heads
from memline.local.pair_reader import PairReader
from memline.local.pair_wording import read
from memline.models.embedder import SentenceEmbedder
from memline.models.graph import Floats

PAIRS = Path(__file__).parent / "pairs"
EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH = 384
FOLDS = 5
INVERSE_PENALTY = 0.05
LEAST_PAIRS_PER_GRAM = 3
# Wide blocks are scaled down, which penalises their weights more than those of the few measures.
VECTOR_SCALE = 0.1
STATE_SCALE = 0.2
GRAM_SCALE = 1.5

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
    for path in sorted(PAIRS.rglob("*.tsv")):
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

    name = EMBEDDER

    def __init__(self, path: Path | None) -> None:
        cache = load_settings().model_cache
        self._embedder = SentenceEmbedder(EMBEDDER, cache, 1)
        self._reader = PairReader(cache, 1)
        self._path = path
        self._known: dict[str, Floats] = {}
        if path and path.exists():
            with np.load(path) as saved:
                self._known = dict(
                    zip(saved["keys"].tolist(), np.split(saved["rows"], saved["ends"]), strict=True)
                )

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._recall(texts, lambda text: self._embedder.embed([text]))

    def read(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        keys = ["\t".join(pair) for pair in pairs]
        return self._recall(keys, lambda key: self._reader.read([key.partition("\t")[::2]]))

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
    quick = quick_features(wordings, memo)
    cells = [(row, bucket) for row, pair in enumerate(wordings) for bucket in hashed_grams(*pair)]
    grams = sparse.csr_array((np.ones(len(cells), np.float32), np.transpose(cells)), (len(quick), BUCKETS))
    labels = np.array([Chances._fields.index(example.label) for example in examples])
    return Table(quick, close_features(wordings, quick, memo), grams, labels)


def fit_head(features: Floats, grams: sparse.csr_array, labels: np.ndarray, wide: Sequence[float]) -> Head:
    """`wide` scales the last columns. The scaling is folded into the weights."""
    mean = features.mean(axis=0)
    scale = 1 / features.std(axis=0).clip(min=1e-3)
    scale[: -len(wide)] = scale[: -len(wide)].clip(max=4)  # A rare flag must not get a huge weight.
    scale[-len(wide) :] *= wide
    common = np.flatnonzero(grams.sum(axis=0) >= LEAST_PAIRS_PER_GRAM)
    inputs = np.hstack([(features - mean) * scale, grams[:, common].toarray() * GRAM_SCALE])
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=400).fit(inputs, labels)
    dense = (model.coef_[:, : len(scale)] * scale).T
    by_bucket = np.zeros((BUCKETS, len(Chances._fields)), np.float16)
    by_bucket[common] = model.coef_[:, len(scale) :].T * GRAM_SCALE
    return Head(dense.astype(np.float32), by_bucket, (model.intercept_ - mean @ dense).astype(np.float32))


def fit(table: Table, rows: np.ndarray) -> Heads:
    vectors, states = [VECTOR_SCALE] * 4 * WIDTH, [STATE_SCALE] * 2 * WIDTH
    grams, labels = table.grams[rows], table.labels[rows]
    return Heads(
        fit_head(table.quick[rows], grams, labels, vectors),
        fit_head(table.close[rows], grams, labels, vectors + states),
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
    examples, memo = load_examples(), Memo(args.memo)
    table = tabulate(examples, memo)
    memo.save()
    if args.evaluate:
        report(examples, held_out_chances(examples, table))
    else:
        save_heads(fit(table, np.arange(len(examples))))


if __name__ == "__main__":
    main()
