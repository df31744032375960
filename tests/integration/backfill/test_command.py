"""What `memline backfill` prints, and how it exits."""

import json

from memline.cli.progress import figures
from tests.support.chats import chat
from tests.support.commands import run
from tests.support.exports import write

EVENTS = [chat(f"Server {n} is in rack {n}.", id=f"c{n}") for n in range(2)]


def test_unknown_and_cut_off_files_exit_with_their_causes_and_the_rest_is_kept(claude, tmp_path):
    claude.extract = lambda _: []
    unknown = write(tmp_path / "diary.json", {"entries": ["I live in Porto."]})
    cut = write(tmp_path / "cut.json", json.dumps(EVENTS)[:-30])

    done = run("backfill", unknown, cut, "--yes", "--json", expect=1)

    assert "diary.json: unknown format" in done.stderr
    assert "cut off" in done.stderr
    assert json.loads(done.stdout)["events"] == {"pending": 0, "done": 1, "failed": 0}
    assert "Porto" not in str(claude.requests)


def test_without_a_terminal_or_a_flag_claude_is_not_used(claude, history, open_memline):
    refused = run("backfill", history(*EVENTS), expect=1)

    assert "Estimate for Claude to read 2 new messages: about $" in refused.stderr
    assert "--yes or --max-cost" in refused.stderr
    assert (sum(open_memline().status().events.values()), claude.requests) == (0, [])


def test_the_bar_gives_the_rate_and_the_time_left():
    assert figures("reading", 2_000_000, 302_000_000, 4e6) == "2.0/302.0 MB  4.0 MB/s  0:01:15 left"
    assert figures("remembering", 100, 5000, 2.5) == "100/5,000 events  2.5/s  0:32:40 left"
