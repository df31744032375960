"""A pair of statements as numbers, for the judge's heads."""

import math
import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from memline.backends.local.judge.limits import frame_of, own_words, recounted, reordered
from memline.backends.local.judge.parties import about_different_people, others, subject_of
from memline.backends.local.judge.reader import LABELS, Reader
from memline.backends.local.judge.surface import Surface
from memline.backends.local.judge.tense import Tense
from memline.models.embedder import Embedder
from memline.models.graph import Floats
from memline.text.words import has_cjk

Surfaces = tuple[Surface, Surface]

BUCKETS = 1 << 15

# The heads learn what each kind of cue is worth.
_CUES_OF_CHANGE = ("change", "end", "amount", "now", "new", "addition", "correction")
_CUES = (*_CUES_OF_CHANGE, "still", "past", "wish", "single", "taste", "occasion")


def quick_features(pairs: Sequence[Surfaces], embedder: Embedder, reader: Reader) -> Floats:
    """What needs only one statement at a time from the models: measures, then five vectors."""
    vectors = embedder.embed([side.content for pair in pairs for side in pair])
    rows = []
    for (earlier, later), u, v in zip(pairs, vectors[::2], vectors[1::2], strict=True):
        matches, went, came = _match_tokens(reader.tokens(earlier.text), reader.tokens(later.text))
        measures = np.array([u @ v, went @ came, *matches, *_measures(earlier, later)])
        rows.append(np.hstack([measures, u * v, np.abs(u - v), went, came, went * came], dtype=np.float32))
    return np.stack(rows)


def close_features(pairs: Sequence[Surfaces], quick: Floats, reader: Reader) -> Floats:
    """The quick features, between the NLI model's logits and its states for both directions."""
    forward = reader.inferences([(earlier.text, later.text) for earlier, later in pairs])
    backward = reader.inferences([(later.text, earlier.text) for earlier, later in pairs])
    logits = np.hstack([forward[:, :LABELS], backward[:, :LABELS]])
    chinese = np.array([[has_cjk(earlier.text + later.text)] for earlier, later in pairs])
    # The model was trained on English, so its answers about Chinese get weights of their own.
    return np.hstack([logits * ~chinese, logits * chinese, quick, forward[:, LABELS:], backward[:, LABELS:]])


def _match_tokens(earlier: Floats, later: Floats) -> tuple[list[float], Floats, Floats]:
    """How well each side's tokens are matched on the other, and the gist of what went and what came."""
    cosines = _unit(earlier) @ _unit(later).T
    matches, gists = [], []
    for states, best in ((earlier, cosines.max(axis=1)), (later, cosines.max(axis=0))):
        matches += [best.mean(), *np.quantile(best, (0, 0.1, 0.25, 0.5, 0.75, 1))]
        gists.append(_unit((1.001 - best) @ states))
    return matches, gists[0], gists[1]


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


def hashed_grams(earlier: Surface, later: Surface) -> list[int]:
    """The buckets of the words that were kept, dropped and brought in."""
    return sorted({zlib.crc32(gram.encode()) % BUCKETS for gram in _grams(earlier, later)})


def _grams(earlier: Surface, later: Surface) -> Iterator[str]:
    before, after = (
        {*side.stems, *map(" ".join, pairwise(("^", *side.stems, "$")))} for side in (earlier, later)
    )
    for mark, grams in (("=", before & after), ("-", before - after), ("+", after - before)):
        yield from (mark + gram for gram in grams)


def _measures(earlier: Surface, later: Surface) -> list[float]:
    shared = earlier.terms & later.terms
    numbers, other_numbers = set(earlier.numbers), set(later.numbers)
    renumbered = {a for x, a in earlier.counted for y, b in later.counted if a == b and x != y}
    return [
        *_side(earlier, later),
        *_side(later, earlier),
        *_alignment(earlier, later),
        has_cjk(earlier.text) and has_cjk(later.text),
        has_cjk(earlier.text) != has_cjk(later.text),
        not shared,
        math.log1p(len(shared)),
        math.log1p(len(set(pairwise(earlier.stems)) & set(pairwise(later.stems)))),
        bool(numbers & other_numbers),
        bool(numbers - other_numbers and other_numbers - numbers),
        min(len(renumbered), 3),
        bool(renumbered),
        bool(earlier.names & later.names),
        bool(earlier.names - later.names and later.names - earlier.names),
        earlier.negated != later.negated,
        bool(shared) and earlier.negated != later.negated,
        reordered(earlier, later),
        *(bool(shared) and cue for cue in _cues(later)),
        *_knowledge(earlier, later),
        recounted(earlier, later),
        "end" in later.cues and bool(shared) and own_words(later, earlier) <= 2,
    ]


def _knowledge(earlier: Surface, later: Surface) -> list[float]:
    """What the lexicon says: the same product or its rival, the same side of life, the same person."""
    kinds, later_kinds = ({kind for kind, _ in side.rivals} for side in (earlier, later))
    gone, come = ({kind for kind, _ in a.rivals - b.rivals} for a, b in ((earlier, later), (later, earlier)))
    topics = earlier.topics & later.topics
    return [
        bool(gone & come),
        bool(come & kinds),
        bool(earlier.rivals & later.rivals),
        bool(kinds and later_kinds and not kinds & later_kinds),
        bool(topics),
        bool(earlier.topics and later.topics and not topics),
        *(bool(gone & come or topics) and kind in later.cues for kind in _CUES_OF_CHANGE),
        about_different_people(earlier, later),
        bool(subject_of(earlier)) and subject_of(earlier) == subject_of(later),
        bool(others(earlier) - others(later)),
        bool(others(later) - others(earlier)),
        min(earlier.tense, later.tense) >= Tense.PAST,
        min(earlier.tense, later.tense) >= Tense.DATED,
        _same_frame(earlier, later) and bool(gone & come),
        *(_same_frame(earlier, later) and topic in topics for topic in ("home", "work")),
        earlier.foreign or later.foreign,
    ]


def _same_frame(earlier: Surface, later: Surface) -> bool:
    """Whether they differ in names and numbers alone."""
    return frame_of(earlier) == frame_of(later)


def _side(side: Surface, other: Surface) -> list[float]:
    own = side.terms - other.terms
    opening = [stem for stem in side.stems if stem in side.terms]
    return [
        math.log1p(len(side.terms)),
        math.log1p(len(own)),
        len(own) / max(len(side.terms), 1),
        not own,
        bool(opening) and opening[0] in other.terms,
        bool(opening) and opening[-1] in other.terms,
        bool(side.numbers),
        bool(set(side.numbers) - set(other.numbers)),
        bool(side.names),
        bool(side.names - set(other.words)),
        side.negated,
        *_cues(side),
        side.tense >= Tense.PAST,
        side.tense >= Tense.DATED,
        side.gist <= other.gist,
    ]


def _cues(side: Surface) -> list[bool]:
    return [kind in side.cues for kind in _CUES]


def _alignment(earlier: Surface, later: Surface) -> list[float]:
    """A swap at the end tends to be a new value, and one at the start, or two swaps, another thing."""
    a, b = ([stem for stem in side.stems if stem in side.terms] for side in (earlier, later))
    matcher = SequenceMatcher(None, a, b, autojunk=False)
    steps = [step for step, *_ in matcher.get_opcodes()] or ["equal"]
    return [
        matcher.ratio(),
        max(block.size for block in matcher.get_matching_blocks()) / max(min(len(a), len(b)), 1),
        *(min(steps.count(step), 3) for step in ("replace", "insert", "delete")),
        *(steps[end] == step for end in (0, -1) for step in ("equal", "replace", "insert")),
        steps == ["equal", "replace"],
        steps == ["replace", "equal"],
        steps == ["equal", "replace", "equal"],
        steps[:3] == ["replace", "equal", "replace"],
    ]
