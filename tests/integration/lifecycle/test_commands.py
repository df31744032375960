"""The commands that run the jobs."""

import json

from tests.support.chats import chat
from tests.support.commands import run, run_json

DECISION = "We ship on Tuesdays."


def test_the_commands_say_what_they_did(claude, open_memline):
    memline = open_memline()
    for text in (DECISION, "We deploy by script."):
        memline.remember(text, type="decision", tags=["release"])
    memline.remember("I may own a tent.", confidence=0.55)

    foretold = run_json("maintain", "--now", "2100-01-01", "--dry-run")
    assert foretold["jobs"]["downgrade"]["counts"] == {"downgraded": 2}
    claude.fail_next("refusal")
    done = run("maintain", "--now", "2100-01-01", expect=1, MEMLINE_SUMMARY_THRESHOLD="1")
    assert "2 decisions downgraded to fact" in done.stdout
    assert "the summarise job failed" in done.stderr
    assert "I may own a tent." in run("review").stdout
    assert [(item["reason"], item["other"]) for item in run_json("review")] == [("low_confidence", None)]


def test_embedded_publishing_runs_the_free_jobs_that_are_due(claude, open_memline):
    memline = open_memline()
    for text in (DECISION, "We deploy by script."):
        memline.remember(text, type="decision", tags=["release"], at="2020-01-01")

    summary = run_json(
        "publish", "-", stdin=json.dumps(chat("I keep three beehives.")), MEMLINE_SUMMARY_THRESHOLD="1"
    )

    assert summary["events"]["done"] == 1
    assert memline.memories(types=["decision"]) == []
    assert claude.requests_for("summarise") == []
