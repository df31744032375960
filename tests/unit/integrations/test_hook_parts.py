from datetime import UTC, datetime, timedelta

from memline.integrations.hooks.injection import Injection, typed_words, within_limit
from memline.telemetry import hook_log
from memline.text import injected


def test_an_overlong_block_is_asked_for_again_and_never_cut():
    # Each of these counts twice in JavaScript.
    injection = within_limit(lambda budget: Injection("😀" * budget * 10, [str(budget)]), 800)
    assert injection == Injection("😀" * 4000, ["400"])


def test_the_question_after_a_long_paste_reaches_the_search():
    log = "".join(f"2026-03-01T10:00:{n % 60:02} ERROR worker[{n}] exit=1\n" for n in range(50_000))
    words = typed_words(f"{injected.wrap('old')}{log}\nWhich database did we choose?")
    assert words.endswith("Which database did we choose?")
    assert len(words) < 2000


def test_the_log_is_bounded_and_shows_recent_failures_once_each(home):
    for number in range(1000):
        hook_log.record(home, "SessionEnd", f"{number} {'x' * 1000}")
    for _ in range(2):
        hook_log.record(home, "SessionStart", "the store is away")
    now = datetime.now(UTC)
    assert sum(file.stat().st_size for file in home.iterdir()) < 70_000
    newest, *older = hook_log.recent(home, now)
    assert (newest.hook, newest.reason, newest.times) == ("SessionStart", "the store is away", 2)
    assert len(older) == 4
    assert hook_log.recent(home, now + timedelta(days=8)) == []


def test_another_library_s_error_is_logged_without_its_message():
    try:
        int("what someone typed")
    except ValueError as error:
        described = hook_log.describe(error)
    assert described.startswith("ValueError in test_hook_parts.py, line ")
    assert "typed" not in described
