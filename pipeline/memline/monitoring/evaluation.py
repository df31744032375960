"""Scoring the back end on a small labelled set. It stores nothing but the cost."""

import re
import time
import tomllib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import Literal, TypeVar

from pydantic import BaseModel

from memline.backends.llm.costs import Estimate, estimate, judging_estimate
from memline.backends.protocols import Backend
from memline.domain.extraction import Passage, Turn
from memline.domain.memory import MemoryType
from memline.domain.usage import Meter, Usage
from memline.domain.verdicts import JudgedStatement, Pair, Relation
from memline.errors import PermanentError, TransientError
from memline.ingest.stages.extract import locate
from memline.runtime.parts import Runtime
from memline.store.spend import StoreMeter

Result = TypeVar("Result")

_AT = datetime(2026, 2, 2, 10, tzinfo=UTC)
_PAIRS_IN_A_CALL = 6


@dataclass(slots=True)
class Evaluation:
    backend: str
    wanted: int = 0
    found: int = 0
    """Of the `wanted` memories."""
    kept: int = 0
    unwanted: int = 0
    """Of the memories that it `kept`."""
    pairs: int = 0
    judged_right: int = 0
    hidden: int = 0
    """Wrong verdicts that would have merged or replaced a true statement."""
    unusable_answers: int = 0
    mistakes: list[str] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars, or None if the model's price is not known."""
    seconds: float = 0.0


class _Example(BaseModel):
    turns: list[str]
    keep: list[str] = []
    allow: list[str] = []

    @property
    def passage(self) -> Passage:
        return Passage(
            tuple(
                Turn(position=n, role="assistant" if n % 2 else "user", text=text, at=_AT, new=not n % 2)
                for n, text in enumerate(self.turns)
            )
        )


class _LabelledSet(BaseModel):
    conversations: list[_Example]
    pairs: list[tuple[str, str, Literal["replaces", "repeats", "coexists"]]]

    def pair_groups(self) -> list[tuple[list[Pair], list[str]]]:
        """The pairs of each call, with their labels. Every call gets a mix of labels."""
        calls = len(self.pairs) // _PAIRS_IN_A_CALL
        groups = (self.pairs[first::calls] for first in range(calls))
        return [([_pair(*row[:2]) for row in rows], [row[2] for row in rows]) for rows in groups]


class _Tally:
    """Notes this evaluation's calls, apart from whatever else the store spends meanwhile."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self.used: list[Usage] = []

    def reserve(self, cost: float | None) -> int:
        return self._meter.reserve(cost)

    def settle(self, reservation: int, usage: Usage | None, /) -> None:
        self._meter.settle(reservation, usage)
        if usage:
            self.used.append(usage)


def evaluate(runtime: Runtime, confirm: Callable[[Estimate], bool]) -> Evaluation | None:
    """None if there is something to pay and `confirm` declines."""
    labelled = _LabelledSet(**tomllib.loads((files(__package__) / "evaluation.toml").read_text("utf-8")))
    kind, settings, groups = runtime.backend_kind, runtime.settings, labelled.pair_groups()
    expected = Estimate()
    if kind.paid:
        transport = kind.transport(settings)
        expected = estimate([each.passage for each in labelled.conversations], transport, judged=False)
        expected = sum((judging_estimate(len(pairs), transport) for pairs, _ in groups), expected)
    if not (expected.is_free or confirm(expected)):
        return None
    tally = _Tally(StoreMeter(runtime.database, runtime.clock, runtime.daily_limit))
    backend = kind.connect(settings, tally) if kind.remote else runtime.backend
    result, began = Evaluation(kind.name), time.monotonic()
    pool = ThreadPoolExecutor(settings.concurrency if kind.remote else 1)
    try:
        extractions = [
            pool.submit(_memories, backend, each.passage, settings.min_confidence)
            for each in labelled.conversations
        ]
        judgements = [pool.submit(_relations, backend, pairs) for pairs, _ in groups]
        for example, extraction in zip(labelled.conversations, extractions, strict=True):
            _score_memories(result, example, _answer(result, extraction.result) or [])
        for (pairs, labels), judgement in zip(groups, judgements, strict=True):
            _score_relations(result, pairs, labels, _answer(result, judgement.result) or [])
    finally:
        pool.shutdown(cancel_futures=True)
    result.input_tokens = sum(each.input_tokens for each in tally.used)
    result.output_tokens = sum(each.output_tokens for each in tally.used)
    result.cost = sum(each.cost for each in tally.used) if expected.priced else None
    result.seconds = time.monotonic() - began
    return result


def _pair(earlier: str, later: str) -> Pair:
    return Pair(
        JudgedStatement(earlier, MemoryType.FACT, _AT),
        JudgedStatement(later, MemoryType.FACT, _AT + timedelta(days=30)),
    )


def _memories(backend: Backend, passage: Passage, min_confidence: float) -> list[str]:
    """As in the pipeline, a memory counts only if it is sure enough and quotes the user."""
    turns = [replace(turn, text=turn.typed) for turn in passage.sources]
    candidates = backend.extractor.extract([passage])[0].candidates
    return [each.content for each in candidates if each.confidence >= min_confidence and locate(each, turns)]


def _relations(backend: Backend, pairs: Sequence[Pair]) -> list[str]:
    relations = (verdict.relation for verdict in backend.judge.judge(pairs))
    return [(Relation.REPEATS if each is Relation.REFINES else each).value for each in relations]


def _answer(result: Evaluation, get: Callable[[], Result]) -> Result | None:
    """An outage or a wrong setting says nothing of quality, so it is raised and not counted."""
    try:
        return get()
    except (TransientError, PermanentError) as error:
        result.unusable_answers += 1
        result.mistakes.append(f"no usable answer: {error}")
        return None


def _score_memories(result: Evaluation, example: _Example, memories: list[str]) -> None:
    def says(pattern: str, memory: str) -> bool:
        return bool(re.search(pattern, memory, re.IGNORECASE))

    missed = [wanted for wanted in example.keep if not any(says(wanted, each) for each in memories)]
    acceptable = example.keep + example.allow
    unwanted = [each for each in memories if not any(says(pattern, each) for pattern in acceptable)]
    result.wanted += len(example.keep)
    result.found += len(example.keep) - len(missed)
    result.kept += len(memories)
    result.unwanted += len(unwanted)
    result.mistakes += [f"missed {wanted!r} in: {' / '.join(example.turns)}" for wanted in missed]
    result.mistakes += [f"unwanted: {each}" for each in unwanted]


def _score_relations(result: Evaluation, pairs: list[Pair], labels: list[str], given: list[str]) -> None:
    result.pairs += len(pairs)
    for pair, label, relation in zip(pairs, labels, given, strict=False):
        if relation == label:
            result.judged_right += 1
        else:
            result.hidden += label != Relation.REPEATS and relation != Relation.COEXISTS
            result.mistakes.append(f"{relation}, not {label}: {pair.earlier.content} / {pair.later.content}")
