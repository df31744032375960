"""The keyless hand-off, from a conversation's words."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from memline.domain.handoff import Handoff, handoff_of

FIXED = "The export now streams its rows to the file."


def handoff(*said, title=None):
    at = datetime(2026, 3, 1, tzinfo=UTC)
    messages = [
        SimpleNamespace(role="assistant" if n % 2 else "user", text=text, said_at=at)
        for n, text in enumerate(said)
    ]
    return handoff_of(messages, title, Handoff(), None)


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        (
            ["Carry out this plan:\n\n# Plan: Stream the export\n\n## Context\nIt is slow."],
            "Stream the export",
        ),
        (
            ["hi", "Hello!", "can we add one more thing?", "Sure.", "Make the **export** stream"],
            "Make the export stream",
        ),
        (["Why does this fail?\n```\nKeyError: 'id'\n```"], "Why does this fail?"),
        (["你好", "你好！", "帮我把导出改成流式的。"], "帮我把导出改成流式的。"),
    ],
)
def test_what_was_asked_is_the_first_real_request(said, asked):
    assert handoff(*said).asked == asked
    assert handoff(*said, title="Streaming").asked == "Streaming"


def test_the_outcome_is_the_substance_of_the_last_real_answer():
    answer = f"Perfect! All 12 tests pass.\n\n## Summary\n\n{FIXED}\n\nAnything else?"

    found = handoff("Make the export stream", answer, "ok commit that", "Committed as `1a2b3c4`.")

    assert found == Handoff(asked="Make the export stream", outcome=f"{FIXED} All 12 tests pass.")


@pytest.mark.parametrize(
    ("ending", "left"),
    [
        (
            [f"{FIXED}\n\n**Next steps:**\n1. Add an index. It is cheap.\n2. Tell Ops\n\nBye."],
            ["Add an index.", "Tell Ops"],
        ),
        ([f"{FIXED} I could not run the browser tests."], ["I could not run the browser tests."]),
        ([f"{FIXED} Shall I open a pull request?"], ["Shall I open a pull request?"]),
        ([FIXED, "Now do the same for the import"], ["Now do the same for the import"]),
        ([f"{FIXED} We still need docs.", "Write them, please", "The docs are written and linked."], []),
        (["导出已经改成流式的了。还需要补充文档。"], ["还需要补充文档。"]),
    ],
)
def test_only_what_the_end_leaves_open_is_open(ending, left):
    assert handoff("Make the export stream", *ending).open == left


def test_a_long_answer_is_cut_between_sentences_or_words():
    assert handoff(
        "Make the export stream", f"{FIXED} " + "It uses far less memory than before, " * 20
    ).outcome.endswith("…")
