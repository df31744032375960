"""A run's cap on spending."""

import pytest

from memline import InvalidInputError
from tests.support.chats import chat, contents, ingest
from tests.support.commands import run, run_json
from tests.support.servers import eventually, sqlite_only

LIVE = "I live in Porto."


@pytest.fixture
def path(history):
    return history(*(chat(f"Server {n} is in rack {n}.", id=f"c{n}", user=f"u{n % 6}") for n in range(12)))


@pytest.fixture
def memline(database, claude, open_memline):
    """Short answers, so that a call reserves only a few times what it costs."""
    return open_memline(claude_max_tokens=256, retry_seconds=0.02)


def test_a_cap_holds_with_calls_in_flight_and_the_next_run_goes_on(memline, claude, path):
    claude.delay = 0.02

    capped = memline.backfill(path, max_cost=0.001)

    assert 0.0005 < memline.status().spend.cost == pytest.approx(capped.cost)
    assert capped.cost <= 0.001
    assert 0 < capped.at_cap == capped.events["pending"] < 12
    assert memline.backfill(path, max_cost=1).events["done"] == capped.at_cap
    assert memline.status().events == {"pending": 0, "done": 12, "failed": 0}
    assert len(claude.requests_for("extract")) == 12


def test_a_cap_pauses_nothing_else_and_retrying_does_not_lift_it(memline, claude, path):
    assert memline.backfill(path, max_cost=0).at_cap == 12

    ingest(memline, chat(LIVE))
    memline.retry()
    memline.drain()

    assert contents(memline.memories()) == [LIVE]
    assert len(claude.requests) == 1
    assert (memline.status().events["pending"], memline.status().problems) == (12, [])


@pytest.mark.parametrize(("user", "done"), [(None, 1), ("u1", 0)])
def test_imported_events_keep_their_cap(
    memline, claude, open_memline, monkeypatch, path, tmp_path, user, done
):
    """One user's export lacks a run that another user started."""
    memline.backfill(path, max_cost=0.001, wait=False)
    memline.export(file := tmp_path / "export.jsonl", **{"user": user} if user else {"all_users": True})
    monkeypatch.delenv("MEMLINE_DATABASE_URL", raising=False)
    moved = open_memline(home=tmp_path / "new", claude_max_tokens=256, retry_seconds=0.02)

    moved.load(file)
    moved.drain()

    report = moved.status()
    assert report.at_cap == report.events["pending"] > 0
    assert report.spend.cost <= 0.001
    assert min(report.events["done"], 1) == done


@pytest.fixture
def keyless_shell(redis, claude, monkeypatch, open_memline):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    return open_memline()


def test_a_keyless_shell_asks_before_paid_workers_read(keyless_shell, claude, services, path):
    keyless_shell.admin.migrate()
    services.start("worker", "--stage", "extract", ANTHROPIC_API_KEY=claude.key)
    eventually(keyless_shell.admin.hosts)

    refused = run("backfill", path, expect=1)

    assert "Estimate for Claude to read 12 new messages: about $" in refused.stderr
    assert sum(keyless_shell.status().events.values()) == 0


def test_a_paid_worker_that_starts_later_spends_nothing_unasked(
    keyless_shell, claude, open_memline, monkeypatch, path
):
    run("backfill", path)
    monkeypatch.setenv("ANTHROPIC_API_KEY", claude.key)

    (worker := open_memline(broker_url=None)).drain()

    assert (claude.requests, worker.status().at_cap) == ([], 12)


def test_status_says_why_events_wait_at_a_cap_or_in_batches(claude, open_memline, history, path):
    claude.hold_batches = True
    open_memline().backfill(path, max_cost=0)
    open_memline().backfill(history(chat(LIVE)), batch=True)

    shown = run("status").stdout

    assert "At a cap    12 events; run their backfill again" in shown
    assert "In batches  1 event; " in shown
    assert [run_json("status", "--user", "u0")[name] for name in ("at_cap", "in_batches")] == [2, 0]


def test_a_cap_that_covers_the_cost_is_enough_though_reservations_would_pass_it(memline, claude, path):
    claude.delay = 0.05

    summary = memline.backfill(path, max_cost=0.0028)

    assert summary.events == {"pending": 0, "done": 12, "failed": 0}


@sqlite_only
def test_a_rate_limit_holds_back_every_call_and_loses_nothing(memline, claude, path):
    claude.fail_next(429, times=3)

    assert memline.backfill(path).events["done"] == 12
    assert len(claude.requests_for("extract")) == 15


@pytest.mark.parametrize("cap", [-1, float("nan"), float("inf")])
def test_a_cap_must_be_an_amount(cap, open_memline, path):
    with pytest.raises(InvalidInputError, match="dollars"):
        open_memline().backfill(path, max_cost=cap)
