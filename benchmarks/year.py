"""What maintenance does to a year of memories, and what it costs on a large store.

    python -m benchmarks.year [replay | rules] [--per-day N] [--memories N] [--users N] [--database-url URL]

The memories are generated and stored as they are, so no extractor or judge shapes the figures. The
rules are the real ones.
"""

import argparse
import multiprocessing
import os
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np

from memline import Memline, MemoryType
from memline.domain.memory import Origin
from memline.domain.records import Record, Saying, Wording
from memline.store import Connection, users
from memline.store.database import Database
from memline.store.queue import ledger

DAYS = 365
MEASURED_DAYS = (91, 182, 273, 365)
MEMORIES_PER_EVENT = 5
# Type, confidence, share in a hundred, and wording.
KINDS = [
    (
        MemoryType.FACT,
        0.9,
        30,
        "The {thing} for {topic} is looked after by the {place} office, under ticket {n}.",
    ),
    (MemoryType.PREFERENCE, 0.9, 15, "I prefer the {place} style of {thing} when working on {topic} ({n})."),
    (MemoryType.DECISION, 0.9, 20, "We decided to move the {topic} {thing} to {place} in release {n}."),
    (MemoryType.TEMPORARY, 0.9, 25, "The {topic} {thing} in {place} is down today, see incident {n}."),
    (MemoryType.FACT, 0.4, 10, "Perhaps the {topic} {thing} in {place} has {n} users."),
]
THINGS = ["dashboard", "queue", "cache", "report", "schema", "gateway", "checklist", "archive"]
PLACES = ["Lisbon", "Oslo", "Taipei", "Quito", "Nairobi", "Perth"]
TOPICS = [
    *("billing", "search", "deploys", "testing", "onboarding", "security", "mobile", "analytics"),
    *("support", "email", "hiring", "design", "backups", "logging", "pricing", "translations"),
]


@dataclass
class Clock:
    now: datetime = datetime(2026, 1, 1, 12, tzinfo=UTC)

    def __call__(self) -> datetime:
        return self.now


def store_day(memline: Memline, user: str, count: int, chance: random.Random) -> None:
    with memline._runtime.editing(user, actor="write") as editor:
        for _ in range(count):
            record = generated(editor.now, chance)
            editor.add(record)
            editor.note(record, "added", wording=record.wording)
        editor.save()
        for _ in range(count // MEMORIES_PER_EVENT):
            ledger.add(editor.connection, [None], user=user, now=editor.now)


def generated(now: datetime, chance: random.Random) -> Record:
    [(type_, confidence, _, template)] = chance.choices(KINDS, [kind[2] for kind in KINDS])
    [topic] = chance.choices(TOPICS, [1 / rank for rank in range(1, len(TOPICS) + 1)])
    text = template.format(
        topic=topic, thing=chance.choice(THINGS), place=chance.choice(PLACES), n=chance.randrange(10_000)
    )
    key = chance.randbytes(6).hex()
    # Nothing here searches by vector, but a row has to be its real size.
    vector = (np.frombuffer(chance.randbytes(384), np.int8) / 1448).astype("<f4").tobytes()
    wording = Wording(id=key, digest=key, content=text, tags=[topic], vector=vector)
    saying = Saying(
        id=key,
        wording_id=key,
        origin=Origin.REMEMBER,
        type=type_,
        confidence=confidence,
        said_at=now,
        quote=text,
    )
    return Record(id=key, project=None, stored_at=now, wordings={key: wording}, sayings={key: saying})


@contextmanager
def scratch(clock: Clock, database_url: str | None = None, **settings: object) -> Iterator[Memline]:
    with (
        tempfile.TemporaryDirectory() as home,
        Memline(
            clock=clock,
            home=home,
            database_url=database_url,
            broker_url=None,
            user="u0",
            extractor="local",
            **settings,
        ) as memline,
    ):
        yield memline


def replay(per_day: int) -> None:
    print(f"One user, {per_day} memories a day.\n")
    print("| Maintenance | Day | Active | Decisions |")
    print("|---|--:|--:|--:|")
    for name in ("none", "downgrade", "archive"):
        clock, chance = Clock(), random.Random(1)
        old_decisions = "archive" if name == "archive" else "downgrade"
        with scratch(clock, old_decisions=old_decisions) as memline:
            for day in range(1, DAYS + 1):
                clock.now += timedelta(days=1)
                store_day(memline, "u0", per_day, chance)
                if name != "none":
                    report = memline.maintain() if day in MEASURED_DAYS else memline.maintain_due()
                    assert not report.errors, report.errors
                if day in MEASURED_DAYS:
                    active = Counter(memory.type for memory in memline.memories())
                    print(f"| {name} | {day} | {active.total():,} | {active[MemoryType.DECISION]:,} |")


@contextmanager
def timed_transactions(database: Database) -> Iterator[list[float]]:
    """The seconds of each write transaction, from getting the lock to the end of its commit."""
    held: list[float] = []
    write = database.write

    @contextmanager
    def timed(*, durable: bool = False) -> Iterator[Connection]:
        with write(durable=durable) as connection:
            began = time.perf_counter()
            yield connection
        held.append(time.perf_counter() - began)

    database.write = timed  # type: ignore[method-assign]
    yield held
    del database.write


def keep_writing(
    url: str | None, home: Path, ready: Event, done: Event, longest: "Synchronized[float]"
) -> None:
    database = Database(url, home)
    ready.set()
    while not done.wait(0.05):
        began = time.perf_counter()
        with database.write() as connection:
            users.lock(connection, "u0")
        longest.value = max(longest.value, time.perf_counter() - began)


def time_round(memline: Memline, label: str) -> None:
    spawn = multiprocessing.get_context("spawn")
    ready, done, waited = spawn.Event(), spawn.Event(), spawn.Value("d", 0)
    settings = memline.settings
    writer = spawn.Process(
        target=keep_writing, args=(settings.database_url, settings.home, ready, done, waited)
    )
    writer.start()
    try:
        ready.wait(60)
        with timed_transactions(memline._runtime.database) as held:
            began, cpu = time.perf_counter(), time.process_time()
            report = memline.maintain()
            seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    finally:
        done.set()
        writer.join()
    assert not report.errors, report.errors
    changed = sum(sum(report.jobs[name].counts.values()) for name in ("expire", "downgrade", "prune"))
    events = report.jobs["housekeeping"].counts["events"]
    locks = f"{np.median(held) * 1000:.0f} | {max(held) * 1000:.0f} | {waited.value * 1000:.0f}"
    print(f"| {label} | {changed:,} | {events:,} | {seconds:.1f} | {cpu:.1f} | {locks} |")


def time_rules(memories: int, user_count: int, database_url: str | None) -> None:
    clock, chance = Clock(), random.Random(2)
    # No tag is ever crowded, which leaves the rules that need no model.
    with scratch(clock, database_url, summary_threshold=memories) as memline:
        if memline.status().memories:
            raise SystemExit("the benchmark changes every memory in its store; give it an empty database")
        for day in range(DAYS):
            clock.now += timedelta(days=1)
            today = range(memories * day // DAYS, memories * (day + 1) // DAYS)
            for user, count in Counter(number * user_count // memories for number in today).items():
                store_day(memline, f"u{user}", count, chance)
        print(f"{memories:,} memories, said over a year without maintenance. Users: {user_count:,}.\n")
        print(
            "| Run | Changed | Events | Seconds | CPU | Median lock ms | Longest lock ms | Longest wait ms |"
        )
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        os.sync()  # Or the rules' first commits would wait for the seeding to reach the disk.
        time_round(memline, "a year's arrears")
        clock.now += timedelta(days=1)
        time_round(memline, "the next day")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["replay", "rules"], help="by default, both")
    parser.add_argument("--per-day", type=int, default=8, help="memories a day in the replay")
    parser.add_argument("--memories", type=int, default=100_000, help="memories when timing the rules")
    parser.add_argument("--users", type=int, default=1, help="how many users share them")
    parser.add_argument("--database-url", help="an empty database to time the rules on; by default, SQLite")
    options = parser.parse_args()
    if options.part != "rules":
        replay(options.per_day)
        print()
    if options.part != "replay":
        time_rules(options.memories, options.users, options.database_url)


if __name__ == "__main__":
    main()
