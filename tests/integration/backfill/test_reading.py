"""What a backfill makes of files, and what it says about them."""

import json
import os
import random
from datetime import UTC, datetime

import pytest

from memline import InvalidInputError
from memline.text import injected
from tests.support.chats import chat, contents, everything_stored, same_start_replaces
from tests.support.exports import chatgpt_node, chatgpt_tree, claude_code_record, turns, write
from tests.support.servers import sqlite_only

MYSQL, POSTGRES, EDITOR = "Our database is MySQL.", "Our database is PostgreSQL.", "My editor is Helix."


def test_the_summary_accounts_for_every_conversation(memline, claude, history):
    claude.judge = same_start_replaces
    memline.backfill(history(chat(MYSQL, id="a", at="2026-01-01")))
    silent = {"messages": [{"role": "assistant", "content": "Hello."}]}
    newer = history(
        chat(MYSQL, id="a", at="2026-01-01"), chat(POSTGRES, id="b"), chat(POSTGRES, id="c"), silent
    )

    summary = memline.backfill([newer, newer.with_name("absent.json")])

    assert (summary.read, summary.known, summary.resumed, summary.new_messages) == (3, 1, 0, 2)
    assert (summary.skipped, len(summary.unreadable)) == ({"no typed message": 1}, 1)
    assert (summary.memories.added, summary.memories.merged, summary.memories.superseded) == (1, 1, 1)
    assert summary.backends == ["claude"]
    assert summary.cost > 0


@sqlite_only
def test_a_newer_export_costs_only_its_new_messages(memline, claude, history):
    memline.backfill(history(chat(MYSQL), chat(POSTGRES, id="other")))
    claude.requests.clear()

    memline.backfill(history(chat(MYSQL, EDITOR), chat(POSTGRES, id="other")))

    [request] = claude.requests_for("extract")
    assert [turn.text for turn in claude.turns(request) if turn.new] == [EDITOR]


def test_a_dry_run_stores_nothing_and_counts_a_repeated_message_once(memline, claude, history):
    paths = [history(chat(MYSQL)), history(chat(MYSQL, EDITOR), chat(MYSQL, user="other"))]
    before = everything_stored(memline)

    plan = memline.backfill(paths, dry_run=True)

    assert (everything_stored(memline), claude.requests) == (before, [])
    real = memline.backfill(paths)
    assert (
        (plan.read, plan.known, plan.new_messages) == (real.read, real.known, real.new_messages) == (3, 0, 3)
    )
    assert plan.estimate.dollars > 0


@sqlite_only
def test_nothing_is_queued_before_the_answer_or_after_a_no(memline, claude, history):
    before, during = everything_stored(memline), []

    summary = memline.backfill(
        history(chat(MYSQL)), confirm=lambda _: during.append(everything_stored(memline))
    )

    assert during == [before] == [everything_stored(memline)]
    assert (summary.dry_run, claude.requests) == (True, [])


@sqlite_only
def test_there_is_no_question_when_nothing_is_new(memline, history):
    path = history(chat(MYSQL))
    memline.backfill(path)

    summary = memline.backfill(path, confirm=pytest.fail)

    assert (summary.known, summary.dry_run, summary.backends) == (1, False, ["claude"])


def test_what_a_keyless_run_left_unfinished_is_estimated_before_claude_reads_it(
    claude, open_memline, history
):
    path = history(chat(MYSQL))
    open_memline(extractor="local").backfill(path, wait=False)

    plan = open_memline().backfill(path, confirm=lambda _: False)

    assert (plan.dry_run, plan.new_messages, plan.resumed, claude.requests) == (True, 0, 1, [])
    assert plan.estimate.dollars > 0


def test_a_pipe_is_refused_rather_than_used_up_by_the_estimate(claude, open_memline, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InvalidInputError, match="save it to a file"):
        open_memline().backfill(tmp_path / "pipe", confirm=lambda _: True)


@sqlite_only
def test_since_skips_ended_conversations_and_date_dates_only_those_without_times(memline, history, tmp_path):
    dated = history(chat(MYSQL, id="old", at="2024-01-01"), chat(POSTGRES, id="new", at="2026-01-01"))
    undated = write(tmp_path / "bare.json", turns(EDITOR))

    summary = memline.backfill([dated, undated], since="2025-01-01", date="2025-06-01")

    assert (summary.skipped, summary.undated) == ({"ended before --since": 1}, 0)
    assert {memory.content: memory.said_at for memory in memline.memories()} == {
        POSTGRES: datetime(2026, 1, 1, tzinfo=UTC),
        EDITOR: datetime(2025, 6, 1, tzinfo=UTC),
    }


def test_progress_reaches_the_total_in_each_reading_phase(claude, open_memline, history):
    path, told = history(chat(MYSQL)), {}

    open_memline().backfill(
        path, confirm=lambda _: True, on_progress=lambda phase, *counts: told.update({phase: counts})
    )

    assert list(told) == ["checking", "reading", "remembering"]
    assert told["checking"] == told["reading"] == (path.stat().st_size,) * 2
    assert told["remembering"][1] == 1


@sqlite_only
def test_an_injected_block_and_its_echo_neither_store_nor_reinforce(memline, history):
    memline.backfill(history(chat(MYSQL)))
    before = memline.memories(status=None)
    transcript = history(
        claude_code_record("u1", f"{injected.wrap(f'{MYSQL} {EDITOR}')}\nthanks"),
        claude_code_record("a1", f"{MYSQL} {EDITOR}", kind="assistant"),
        claude_code_record("u2", "thanks"),
    )

    assert memline.backfill(transcript).events["done"] == 1
    assert memline.memories(status=None) == before


@sqlite_only
def test_only_the_surviving_branch_of_an_edited_chat_is_remembered(memline, tmp_path):
    nodes = {"old": chatgpt_node("root", "user", MYSQL), "edit": chatgpt_node("root", "user", POSTGRES)}

    memline.backfill(write(tmp_path / "conversations.json", [chatgpt_tree(nodes, "edit")]))

    assert contents(memline.memories(status=None)) == [POSTGRES]
    assert "MySQL" not in everything_stored(memline)


@sqlite_only
def test_a_cut_off_export_keeps_what_is_whole_and_the_whole_one_adds_the_rest(memline, tmp_path):
    whole = json.dumps([chat(MYSQL, id="a"), chat(EDITOR, id="b")])

    cut = memline.backfill(write(tmp_path / "export.json", whole[:-30]))

    assert "cut off" in cut.unreadable[0].reason
    assert contents(memline.memories()) == [MYSQL]
    assert memline.backfill(write(tmp_path / "export.json", whole)).new_messages == 1


@pytest.mark.parametrize("seed", range(4))
def test_shuffling_repeating_and_splitting_a_history_leaves_the_same_memories(
    seed, claude, open_memline, history, tmp_path
):
    chance = random.Random(seed)
    claude.judge = same_start_replaces
    topics, values = ["Our database is", "My editor is", "The cache lives in"], ["amber", "birch", "cedar"]
    events = [
        chat(*(f"{chance.choice(topics)} {chance.choice(values)}." for _ in range(3)), id=f"c{n}", at=at)
        for n, at in enumerate(sorted(chance.sample(range(1_700_000_000, 1_760_000_000), 6)))
    ]
    # The tail of a conversation, alone, has only its times to say that it came after the head.
    for event in events:
        for seconds, message in enumerate(event["messages"]):
            message["at"] = event["completed_at"] + seconds
    pieces = events + chance.choices(events, k=3)
    for event in events:
        cut = chance.choice([2, 4])
        pieces += [event | {"messages": part} for part in (event["messages"][:cut], event["messages"][cut:])]
    chance.shuffle(pieces)
    plain, jumbled = open_memline(home=tmp_path / "plain", concurrency=1), open_memline()

    plain.backfill(history(*events))
    for start in range(0, len(pieces), 7):
        jumbled.backfill(history(*pieces[start : start + 7]))

    def current(memline):
        return {
            memory.content: sorted((source.conversation_id, source.message_id) for source in memory.sources)
            for memory in memline.memories()
        }

    last_said = {m["content"].rsplit(" ", 1)[0]: m["content"] for e in events for m in e["messages"][::2]}
    assert current(jumbled) == current(plain)
    assert set(current(plain)) == set(last_said.values())
