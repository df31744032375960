"""Measure what is remembered and recalled, on public data sets, with either back end.

python -m benchmarks.quality locomo locomo10.json [--backend claude] [--first N]
python -m benchmarks.quality longmemeval longmemeval_oracle.json

docs/quality.md defines the figures. The Claude back end needs ANTHROPIC_API_KEY and costs money.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from memline import Hit, Memline, MemlineError
from memline.text.words import tokens

Json = dict[str, Any]

HITS = 8
WORD_BUDGET = 300
LOCOMO_UNANSWERABLE = 5


@dataclass(frozen=True)
class Question:
    text: str
    figure: str
    """The figure that it counts towards."""
    evidence: frozenset[str] = frozenset()
    """The ids of the messages that hold the answer."""
    answer: str = ""
    """Or else the words that one of the first `within` hits must hold."""
    within: int = HITS


@dataclass(frozen=True)
class History:
    chats: list[Json]
    questions: list[Question]


def read_locomo(samples: Iterable[Json]) -> Iterator[History]:
    for sample in samples:
        dialogue = sample["conversation"]
        chats = [
            {
                "conversation_id": name,
                "completed_at": utc(dialogue[f"{name}_date_time"], "%I:%M %p on %d %B, %Y"),
                "messages": [
                    {"id": turn["dia_id"], "role": "user", "name": turn["speaker"], "content": turn["text"]}
                    for turn in turns
                ],
            }
            for name, turns in dialogue.items()
            if isinstance(turns, list)
        ]
        questions = [
            Question(each["question"], "evidence_recall", cited)
            for each in sample["qa"]
            if each["category"] != LOCOMO_UNANSWERABLE
            if (cited := frozenset(re.findall(r"D\d+:\d+", " ".join(each["evidence"]))))
        ]
        yield History(chats, questions)


def read_longmemeval(cases: Iterable[Json]) -> Iterator[History]:
    """Only questions whose answer the user gave word for word can be marked without a model."""
    kinds = {"single-session-user": ("fact_recalled", 3), "knowledge-update": ("newest_first", 1)}
    for case in cases:
        if case["question_type"] not in kinds or case["question_id"].endswith("_abs"):
            continue
        sessions = zip(
            case["haystack_session_ids"], case["haystack_dates"], case["haystack_sessions"], strict=True
        )
        chats = [
            {
                "conversation_id": name,
                "completed_at": utc(date, "%Y/%m/%d (%a) %H:%M"),
                "messages": [{"role": turn["role"], "content": turn["content"]} for turn in turns],
            }
            for name, date, turns in sessions
            if turns
        ]
        answer = str(case["answer"])
        evidence = [chat for chat in in_order(chats) if chat["conversation_id"] in case["answer_session_ids"]]
        stated = [
            any(each["role"] == "user" and holds(each["content"], answer) for each in chat["messages"])
            for chat in evidence
        ]
        if stated and stated[-1] and not any(stated[:-1]):
            figure, within = kinds[case["question_type"]]
            yield History(chats, [Question(case["question"], figure, answer=answer, within=within)])


def utc(text: str, form: str) -> datetime:
    return datetime.strptime(text, form).replace(tzinfo=UTC)


def in_order(chats: list[Json]) -> list[Json]:
    return sorted(chats, key=lambda chat: chat["completed_at"])


def holds(text: str, answer: str) -> bool:
    return f" {' '.join(tokens(answer))} " in f" {' '.join(tokens(text))} "


def mark(question: Question, hits: list[Hit]) -> float:
    """Each hit cites its newest source only, and the hits must fit in a prompt's share of words."""
    if question.answer:
        return float(any(holds(hit.memory.content, question.answer) for hit in hits))
    cited, words = set(), 0
    for hit in hits:
        words += len(hit.memory.content.split())
        if words <= WORD_BUDGET:
            cited.add(hit.memory.sources[0].message_id)
    return len(question.evidence & cited) / len(question.evidence)


def measure(memline: Memline, histories: Iterable[History]) -> Json:
    marks = defaultdict(list)
    counts = dict.fromkeys(("memories", "superseded", "merged"), 0)
    for number, history in enumerate(histories):
        user, chats = f"history-{number}", in_order(history.chats)
        for chat in chats:
            memline.publish(chat | {"user": user})
        memline.drain()
        for memory in memline.memories(user=user, status=None):
            counts["memories"] += 1
            counts["superseded"] += memory.status == "superseded"
            counts["merged"] += len(memory.sources) - 1
        asked_at = chats[-1]["completed_at"] + timedelta(hours=1)
        for each in history.questions:
            hits = memline.recall(each.text, user=user, limit=each.within, as_of=asked_at, touch=False)
            marks[each.figure].append(mark(each, hits))
    figures = {name: {"mean": round(fmean(each), 3), "questions": len(each)} for name, each in marks.items()}
    return figures | counts


def main() -> None:
    readers = {"locomo": read_locomo, "longmemeval": read_longmemeval}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=readers)
    parser.add_argument("file", type=Path, help="the data set as its authors publish it")
    parser.add_argument("--backend", choices=["local", "claude"], default="local")
    parser.add_argument("--first", type=int, metavar="N", help="use only the first N histories")
    args = parser.parse_args()
    try:
        histories = list(readers[args.suite](json.loads(args.file.read_bytes())))[: args.first]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise SystemExit(f"{args.file} cannot be read as the published {args.suite} JSON ({cause})") from None
    if not histories:
        raise SystemExit(f"{args.file} holds no question that can be marked")
    try:
        with (
            tempfile.TemporaryDirectory() as home,
            Memline(home=home, extractor=args.backend, database_url=None, broker_url=None) as memline,
        ):
            figures = measure(memline, histories)
            events = memline.status().events
    except MemlineError as error:
        raise SystemExit(str(error)) from None
    print(json.dumps({"backend": args.backend, **figures}))
    if unfinished := events["pending"] + events["failed"]:
        raise SystemExit(f"{unfinished} chats were not processed, so these figures are too low")


if __name__ == "__main__":
    main()
