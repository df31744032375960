"""Scopes, filters and isolation in recall."""

import numpy as np
import pytest

from memline import InvalidInputError, NotFoundError
from memline.domain.memory import MemoryType, Origin
from memline.domain.records import Record, Saying, Wording, new_id
from tests.support.chats import contents, same_start_replaces
from tests.support.inside import runtime_of


@pytest.mark.parametrize("keywords_only", [False, True])
def test_short_chinese_words_and_punctuation_are_found(memline, keywords_only):
    wanted = {
        "咖啡": "我每天早上都要先喝一杯咖啡再开始写代码",
        "C++": "The engine is written in C++",
        "what's up": "I open every standup with what's up",
    }
    for text in [*wanted.values(), "The driver is written in C"]:
        memline.remember(text)

    for query, text in wanted.items():
        assert contents(memline.recall(query, keywords_only=keywords_only))[0] == text
    for query in ['"', "*", "NEAR(", "\x00", "\ud83d", " ", "%' OR 1=1 --"]:
        assert memline.recall(query, keywords_only=keywords_only) == []


def test_an_unrelated_question_gets_nothing(memline):
    memline.remember("Our database is PostgreSQL")

    assert memline.recall("How tall is Mount Kilimanjaro?") == []
    assert len(memline.recall("Where do we keep our data?")) == 1


@pytest.mark.parametrize(("paid_on", "found"), [("2026-02-06", 2), ("2025-08-01", 1)])
def test_a_faint_match_comes_along_only_if_it_was_said_with_the_best(memline, paid_on, found):
    said = {"I had my bicycle repaired on Friday.": "2026-02-06", "They charged me forty euros.": paid_on}
    for text, at in said.items():
        memline.remember(text, at=at)

    assert contents(memline.recall("How much did the bicycle repair cost?")) == list(said)[:found]


def test_user_ids_are_literal(memline):
    users = ["*", "%", "' OR 1=1", "_", "ada", "Ada"]
    stored = {user: memline.remember(f"My locker is number {n}", user=user) for n, user in enumerate(users)}

    for user, memory in stored.items():
        assert memline.memories(user=user) == [memory]
        assert [hit.memory.id for hit in memline.recall("locker", user=user)] == [memory.id]
    with pytest.raises(NotFoundError):
        memline.get(stored["ada"].id, user="*")
    with pytest.raises(NotFoundError):
        memline.get("%", user="ada")


def test_a_project_sees_itself_and_the_user_and_no_other_project(memline, claude):
    claude.judge = same_start_replaces
    memline.remember("I indent with tabs", at="2026-01-01")
    memline.remember("I indent with spaces", project="work/app", at="2026-02-01")
    memline.remember("I indent with nothing", project="old/app", at="2025-01-01")

    def seen(project):
        return contents(memline.recall("how do I indent?", project=project))

    assert seen("work/app") == ["I indent with spaces"]
    assert seen("personal/app") == ["I indent with tabs"]
    assert seen("old/app") == ["I indent with tabs", "I indent with nothing"]
    assert len(seen(None)) == len(memline.memories()) == 3


def test_filters_come_before_the_limit(memline):
    for number in range(5):
        memline.remember(f"Database shard {number} is in use")
    decided = memline.remember("We chose a new storage database", type="decision", tags=["Data Stores"])
    doubtful = memline.remember("The database shard may move", confidence=0.6)

    def best(**filters):
        return memline.recall("database shard", limit=1, **filters)[0].memory.id

    assert best(types=["decision"]) == best(tags="data-stores") == decided.id
    assert doubtful.content not in contents(memline.recall("database shard may move"))
    assert doubtful.content in contents(memline.recall("database shard may move", min_confidence=0.5))
    with pytest.raises(InvalidInputError, match="not one of: fact"):
        best(types=["opinion"])


def test_a_temporary_memory_expires_with_no_job_and_is_still_seen_in_the_past(memline, clock):
    memline.remember("I am in Porto for a conference", type="temporary")
    said = clock()

    clock.advance(days=7, seconds=-1)
    assert len(memline.recall("Porto")) == 1
    clock.advance(seconds=1)
    assert memline.recall("Porto") == memline.memories() == []
    assert [memory.status for memory in memline.memories(status=None)] == ["expired"]
    assert memline.recall("Porto", as_of=said)[0].memory.status == "active"


def test_use_earns_a_small_bonus_unless_it_is_not_recorded(memline):
    memline.remember("Our database is PostgreSQL")

    scores = [memline.recall("database", touch=touch)[0].score for touch in (False, True, True)]

    assert scores[0] == scores[1] == pytest.approx(scores[2] - memline.settings.recent_use_bonus)


def test_an_unsure_pair_stays_and_the_newer_ranks_first(memline, claude):
    claude.judge = lambda earlier, later: "unsure"
    memline.remember("My best 5K time is 27 minutes", at="2026-01-01")
    memline.remember("I ran the 5K in 25 minutes", at="2026-02-01")

    hits = memline.recall("What is my best 5K time?")

    assert contents(hits) == ["I ran the 5K in 25 minutes", "My best 5K time is 27 minutes"]
    assert contents(memline.recall("What is my best 5K time?", limit=1)) == contents(hits)[:1]
    assert hits[0].score >= hits[1].score


def test_a_warm_cache_sees_what_another_process_writes(memline, claude, open_memline, clock):
    claude.judge = same_start_replaces
    other = open_memline(clock=clock, cached_memories=1)

    for number in range(70):
        memline.remember("Our database is " + ("MySQL", "SQLite")[number % 2])
        clock.advance(seconds=1)
        assert contents(other.recall("database")) == ["Our database is " + ("MySQL", "SQLite")[number % 2]]


def test_a_user_with_one_memory_is_found_beside_a_user_with_ten_thousand(keyless):
    runtime = runtime_of(keyless)
    own = keyless.remember("Our database is PostgreSQL", user="small")
    vector = np.asarray(runtime.embedder.embed(["which database?"])[0]).tobytes()
    with runtime.editing("large", actor="test") as editor:
        for number in range(10_000):
            record = Record(id=new_id(), project=None, stored_at=editor.now)
            text = f"database {number}"
            record.wordings[record.id] = Wording(
                id=record.id, digest=text, content=text, tags=[], vector=vector
            )
            record.sayings[text] = Saying(
                id=text,
                wording_id=record.id,
                origin=Origin.REMEMBER,
                type=MemoryType.FACT,
                confidence=1,
                said_at=editor.now,
                quote=text,
            )
            editor.add(record)
        editor.save()

    assert [hit.memory for hit in keyless.recall("which database?", user="small")] == [own]
    assert len(keyless.recall("which database?", user="large")) == 8
