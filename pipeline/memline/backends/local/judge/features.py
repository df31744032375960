"""A pair of statements as numbers, for the judge's heads."""

import math
import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from memline.backends.local.judge.reader import LABELS, Reader
from memline.backends.local.judge.surface import Surface
from memline.models.embedder import Embedder
from memline.models.graph import Floats
from memline.text.words import fold, has_cjk

Wordings = tuple[Surface, Surface]

BUCKETS = 1 << 15

# Kinds of cue. The heads learn what each kind is worth; a cue decides nothing by itself.
_CUES = [
    tuple(cue if has_cjk(cue) else f" {cue.replace('_', ' ')} " for cue in kind.split())
    for kind in (
        """switch switched switching moved moving migrated changed replaced swapped instead renamed upgraded
        downgraded transferred relocated promoted rewrote rewritten ported traded converted became
        换 改 迁 搬 转 切到 切成 升级 升到 重写 替 跳槽 调到 调成""",
        """no_longer anymore any_more any_longer stopped quit dropped gave_up given_up sold left cancelled
        ditched removed retired scrapped ended gone used_to forget scratch
        不再 戒 停 卖 辞 退 取消 下线 放弃 废 删 去掉 离职 分手 不用 算了""",
        """raised lowered increased reduced bumped cut up_to down_to pushed postponed extended shortened
        grown reached doubled 涨 降 提到 提高 减 增 延 推迟 提前 缩""",
        """now nowadays these_days currently actually lately so_far already
        现在 如今 目前 已经 以后 今后 最近""",
        "new started joined just finally 新 刚 开始 终于 入职",
        """also too as_well another additionally besides plus added second on_the_side
        也 还 另 又 同时 加 顺便""",
        "still always as_i_said remember reminder again 一直 还是 依然 仍 向来 记住",
        "ago last yesterday once when_i back_in 以前 去年 上周 昨天 小时候 曾经 上个月",
        "want hope might maybe thinking considering plan planning would 想 打算 考虑 可能 希望 也许",
        "favourite favorite main only default best primary prefer 最 只 主 默认 统一 一律",
        "like love enjoy hate 喜欢 爱 讨厌",
    )
]


def quick_features(pairs: Sequence[Wordings], embedder: Embedder, reader: Reader) -> Floats:
    """What needs only one statement at a time from the models: measures, then five vectors."""
    vectors = embedder.embed([side.content for pair in pairs for side in pair])
    rows = []
    for (earlier, later), u, v in zip(pairs, vectors[::2], vectors[1::2], strict=True):
        matches, went, came = _match_tokens(reader.tokens(earlier.text), reader.tokens(later.text))
        measures = np.array([u @ v, went @ came, *matches, *_measures(earlier, later)])
        rows.append(np.hstack([measures, u * v, np.abs(u - v), went, came, went * came], dtype=np.float32))
    return np.stack(rows)


def close_features(pairs: Sequence[Wordings], quick: Floats, reader: Reader) -> Floats:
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
    recounted = {a for x, a in earlier.counted for y, b in later.counted if a == b and x != y}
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
        min(len(recounted), 3),
        bool(recounted),
        bool(earlier.names & later.names),
        bool(earlier.names - later.names and later.names - earlier.names),
        earlier.negated != later.negated,
        bool(shared) and earlier.negated != later.negated,
        reordered(earlier, later),
        *(bool(shared) and cue for cue in _cues(later)),
    ]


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
    ]


def _cues(side: Surface) -> list[bool]:
    text = f" {' '.join(side.words)} {fold(side.text) if has_cjk(side.text) else ''}"
    return [any(cue in text for cue in kind) for kind in _CUES]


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


def reordered(earlier: Surface, later: Surface) -> bool:
    """Whether two words changed places around a third, as in `tabs over spaces`."""
    shared = [stem for stem in earlier.stems if earlier.stems.count(stem) == later.stems.count(stem) == 1]
    places = [later.stems.index(stem) for stem in shared]
    return any(
        any(a > pivot and shared[i] in earlier.terms for i, a in enumerate(places[:middle]))
        and any(b < pivot and shared[i] in earlier.terms for i, b in enumerate(places) if i > middle)
        for middle, pivot in enumerate(places)
    )
