"""`memline backfill` as a real process, alone and with real workers."""

import os
import pty
import signal
import subprocess

import pytest

from tests.support.chats import chat
from tests.support.exports import write
from tests.support.processes import COMMAND, run, run_json
from tests.support.servers import eventually


def events(count):
    return [chat(f"Server {n} is in rack {n}.", id=f"c{n}", user=f"u{n}") for n in range(count)]


@pytest.fixture
def export(tmp_path):
    return lambda count: write(tmp_path / "export.json", events(count))


def test_a_terminal_is_asked(claude, export):
    claude.extract = lambda _: []
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    done = subprocess.run([*COMMAND, "backfill", export(2)], stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)

    assert (done.returncode, len(claude.requests)) == (0, 2)
    assert "Send it to Claude? [y/N]" in done.stderr
    assert "Back end  claude" in done.stdout


def test_importing_an_unchanged_export_loads_no_model(claude, export, open_memline):
    open_memline().backfill(export(2))

    again = run("backfill", export(2), PYTHONPROFILEIMPORTTIME="1")

    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert not imported & {"onnxruntime", "torch", "tokenizers", "anthropic"}
    assert "2 already known" in again.stdout


def test_a_run_resumes_after_ctrl_c_and_after_a_kill(claude, export, open_memline):
    memline, path = open_memline(), export(12)
    for stop, answered in ((signal.SIGINT, 4), (signal.SIGKILL, 4)):
        claude.requests.clear()
        claude.fail_next(*[None] * answered, "hang", "hang")
        with subprocess.Popen(
            [*COMMAND, "backfill", path, "--yes"],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"MEMLINE_CONCURRENCY": "2"},
            # A shell's background job would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process:
            eventually(lambda calls=answered + 2: len(claude.requests) == calls, seconds=240)
            process.send_signal(stop)
            said = process.communicate(timeout=60)[1]
        assert ("run the same command to go on" in said) == (stop == signal.SIGINT)
    claude.requests.clear()

    summary = memline.backfill(path)

    assert (summary.known, summary.resumed, len(claude.requests)) == (12, 4, 4)
    assert memline.status().events == {"pending": 0, "done": 12, "failed": 0}
    assert memline.status().memories == {"active": 12}


def test_workers_put_live_events_first_keep_a_cap_and_take_batches_in(
    claude, redis, services, export, open_memline, tmp_path, monkeypatch
):
    monkeypatch.setenv("MEMLINE_BATCH_POLL_SECONDS", "0.5")
    monkeypatch.setenv("MEMLINE_CLAUDE_MAX_TOKENS", "256")
    memline = open_memline()
    queued = run_json("backfill", export(300), "--max-cost", 0.012)
    live = memline.publish(chat("I live in Porto.")).event_id
    services.start("beat")
    for _ in range(2):
        services.start("worker", "--concurrency", 2)

    def held():
        pending = memline.events(state="pending", limit=300)
        return pending and all("--max-cost" in (event.error or "") for event in pending)

    eventually(held, seconds=240)
    finished = [entry["event_id"] for entry in services.entries() if entry["event"] == "event done"]
    assert (queued["events"]["pending"], queued["backends"]) == (300, ["claude"])
    assert finished.index(live) < 10 < len(finished) / 4
    live_call = 0.0002
    assert 0.011 < memline.status().spend.cost <= 0.012 + live_call

    memline.backfill(write(tmp_path / "more.json", [chat("We deploy on Tuesdays.", user="b")]), batch=True)
    assert eventually(lambda: memline.memories(user="b"))[0].content == "We deploy on Tuesdays."
    assert len(claude.batches) == 1
