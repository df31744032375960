"""Maintenance through real processes: beat with a worker, and the commands."""

import json

from tests.support.chats import chat
from tests.support.lifecycle import job_states
from tests.support.processes import run, run_json
from tests.support.servers import eventually

DECISION = "We ship on Tuesdays."


def test_two_beats_and_a_worker_downgrade_a_decision_once(claude, redis, services, open_memline):
    memline = open_memline(broker_url=None)
    memory = memline.remember(DECISION, type="decision", at="2020-01-01")

    services.start("beat")
    services.start("beat")
    services.start("worker", "--stage", "maintain")
    eventually(lambda: sum(bool(state.last_success_at) for state in job_states(memline).values()) >= 6)

    assert memline.get(memory.id).type == "fact"
    assert [change.action for change in memline.history(memory.id)] == ["added", "downgraded"]
    runs = [entry for entry in services.entries() if entry.get("job") == "downgrade"]
    assert [entry["counts"] for entry in runs] == [{"downgraded": 1}]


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
