import logging
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from memline.backends.claude.reply import ClaudeReply
from memline.errors import ConfigError, PermanentError, TransientError, UnavailableError
from tests.support.fake_claude import ApiError, FakeClaude
from tests.support.fake_claude_inputs import said

PASSAGES = [said("I work at Norvik.")]


@pytest.mark.parametrize(
    ("fault", "error", "mend"),
    [
        (401, UnavailableError, "ANTHROPIC_API_KEY"),
        (402, UnavailableError, "add credit"),
        (403, UnavailableError, "Claude Console"),
        (404, UnavailableError, "MEMLINE_CLAUDE_MODEL"),
        (405, UnavailableError, "ANTHROPIC_BASE_URL"),
        (408, UnavailableError, "outage"),
        (429, UnavailableError, "MEMLINE_CONCURRENCY"),
        (500, UnavailableError, "outage"),
        (503, UnavailableError, "outage"),
        (529, UnavailableError, "overloaded"),
        ("spend_limit", UnavailableError, "spend limit"),
        (ApiError(429, code="contract_spend_limit_reached"), UnavailableError, "spend limit"),
        (ApiError(400, "Your credit balance is too low"), UnavailableError, "add credit"),
        (ApiError(400, code="organization_on_hold"), UnavailableError, "organization_on_hold"),
        ("disconnect", UnavailableError, "network"),
        (409, TransientError, "interrupted"),
        ("not_json", TransientError, "proxy"),
        (ApiError(400, "Cannot read 'I work at Norvik.'"), PermanentError, "req_fake"),
        (422, PermanentError, "invalid"),
    ],
)
def test_a_failed_request_names_its_mend_is_sent_once_and_is_not_charged(
    fake, backend, meter, fault, error, mend
):
    fake.fail_next(fault)

    with pytest.raises(error, match=mend) as caught:
        backend.extractor.extract(PASSAGES)

    assert "Norvik" not in "".join(traceback.format_exception(caught.value))
    assert error is not UnavailableError or caught.value.retry_after > 0
    assert len(fake.requests) == 1
    assert meter.settled == {0: None}
    assert backend.extractor.extract(PASSAGES)[0].candidates


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("garbage", TransientError),
        ("max_tokens", TransientError),
        ("pause_turn", TransientError),
        ("schema_enforcement_failed", TransientError),
        ("stop_sequence", TransientError),
        ("tool_use", TransientError),
        ("refusal", PermanentError),
        ("model_context_window_exceeded", PermanentError),
    ],
)
def test_an_answer_that_did_not_end_well_is_an_error_and_is_charged(fake, backend, meter, fault, error):
    fake.fail_next(fault)
    with pytest.raises(error):
        backend.extractor.extract(PASSAGES)
    assert meter.settled[0].cost > 0


@pytest.mark.parametrize(("header", "wait"), [(7, 7), (10**9, 3600), ("soon", 15), ("nan", 15)])
def test_the_wait_that_claude_asks_for_is_passed_on_within_reason(fake, backend, header, wait):
    fake.fail_next(ApiError(429, retry_after=header))
    with pytest.raises(UnavailableError) as caught:
        backend.extractor.extract(PASSAGES)
    assert caught.value.retry_after == wait


@pytest.mark.parametrize(
    ("overrides", "mend"),
    [
        ({"claude_model": "claude-typo"}, "MEMLINE_CLAUDE_PRICES"),
        (
            {"claude_model": "claude-typo", "claude_prices": {"claude-typo": {"input": 1, "output": 1}}},
            "found",
        ),
        ({"claude_max_tokens": 10**6}, "MEMLINE_CLAUDE_MAX_TOKENS"),
        (
            {
                "claude_model": "claude-haiku-4-5",
                "claude_effort": "low",
                "claude_prices": {"claude-haiku-4-5": {"input": 1, "output": 5}},
            },
            "MEMLINE_CLAUDE_EFFORT",
        ),
    ],
)
def test_a_wrong_setting_pauses_work_instead_of_failing_every_event(build, overrides, mend):
    with pytest.raises(UnavailableError, match=mend):
        build(**overrides).extractor.extract(PASSAGES)


def test_a_call_that_times_out_keeps_its_reservation(fake, build, meter):
    fake.fail_next("hang")
    with pytest.raises(UnavailableError, match="MEMLINE_CLAUDE_TIMEOUT_SECONDS"):
        build(claude_timeout_seconds=0.1).extractor.extract(PASSAGES)
    assert meter.settled == {}


def test_a_service_that_went_away_is_an_outage(backend, monkeypatch):
    with FakeClaude() as brief:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", brief.url)
        backend.extractor.extract(PASSAGES)
    with pytest.raises(UnavailableError, match="cannot be reached"):
        backend.extractor.extract(PASSAGES)


@pytest.mark.parametrize(
    ("name", "value"),
    [("ANTHROPIC_API_KEY", ""), ("ANTHROPIC_API_KEY", "“key”"), ("ANTHROPIC_BASE_URL", "http://127.0.0.1:x")],
)
def test_a_missing_key_or_broken_address_is_reported_at_the_first_call(
    build, meter, monkeypatch, name, value
):
    monkeypatch.setenv(name, value)
    backend = build()
    with pytest.raises(ConfigError, match=name):
        backend.extractor.extract(PASSAGES)
    assert not any(meter.settled.values())


def test_a_call_is_charged_at_its_price_within_its_reservation(backend, meter):
    backend.extractor.extract(PASSAGES)

    usage = meter.settled[0]
    assert (usage.model, usage.purpose) == ("claude-haiku-5-5", "extract")
    assert usage.cost == pytest.approx((usage.input_tokens * 0.1 + usage.output_tokens * 0.5) / 1e6)
    assert meter.reserved[0] >= (usage.input_tokens * 0.1 + 8192 * 0.5) / 1e6


def test_cached_tokens_have_their_own_prices(settings):
    tokens = {"input_tokens": 1, "output_tokens": 0}
    cache = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100}
    reply = ClaudeReply.read(
        {"model": "m", "content": [], "stop_reason": "end_turn", "usage": tokens | cache}
    )

    usage = reply.charge(settings, "claude-sonnet-5-6", "extract")

    assert (usage.input_tokens, usage.cached_tokens) == (1101, 1000)
    assert usage.cost == pytest.approx((1 + 50 + 125) * 2 / 1e6)


@pytest.mark.parametrize(("cached", "cost"), [(99_000, 0.00159), (99_001, 0.00795005)])
def test_haiku_costs_five_times_as_much_once_the_whole_prompt_is_long(settings, cached, cost):
    tokens = {"input_tokens": 1000, "output_tokens": 1000, "cache_read_input_tokens": cached}
    reply = ClaudeReply.read({"model": "m", "content": [], "stop_reason": "end_turn", "usage": tokens})
    assert reply.charge(settings, "claude-haiku-5-5", "chat").cost == pytest.approx(cost)


def test_nothing_is_sent_past_a_spend_cap(fake, backend, meter):
    def refuse(cost):
        raise UnavailableError("at the cap")

    meter.reserve = refuse
    with pytest.raises(UnavailableError, match="at the cap"):
        backend.extractor.extract(PASSAGES)
    assert fake.requests == []


def test_forty_calls_run_side_by_side_and_get_their_own_answers(fake, backend, meter):
    texts = [f"My cat number {number} is grey." for number in range(40)]
    everyone = threading.Barrier(len(texts), timeout=60)

    def wait_for_the_others(body):
        everyone.wait()

    fake.fault = wait_for_the_others
    with ThreadPoolExecutor(len(texts)) as pool:
        found = list(pool.map(lambda text: backend.extractor.extract([said(text)])[0], texts))

    assert [extraction.candidates[0].content for extraction in found] == texts
    assert fake.peak_in_flight == len(meter.settled) == len(texts)


def test_debug_logging_holds_no_conversation_text(backend, caplog):
    with caplog.at_level(logging.DEBUG):
        backend.extractor.extract(PASSAGES)
    assert caplog.records
    assert "Norvik" not in caplog.text


def test_building_and_estimating_do_not_import_the_sdk(tmp_path):
    program = f"""
import sys
from memline.backends.claude import batches
from memline.backends.llm import costs
from memline.backends.registry import KINDS
from memline.config.settings import load_settings
from tests.support.fake_claude_inputs import said
settings = load_settings(home={str(tmp_path)!r})
backend = KINDS["claude"].connect(settings, None)
assert (backend.name, backend.remote) == ("claude", True)
assert costs.estimate([said("Hello")], KINDS["claude"].transport(settings)).dollars > 0
assert batches.Batches(settings).worst_cost(said("Hello")) > 0
assert not {{"anthropic", "httpx2", "numpy"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}{program}"], check=True)
