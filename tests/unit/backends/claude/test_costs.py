import pytest

from memline.backends.claude.transport import ClaudeTransport
from memline.backends.llm import costs
from memline.backends.llm.costs import Estimate
from memline.config.settings import load_settings
from memline.domain.extraction import Passage
from tests.support.fake_claude_inputs import pair, said

CHAT = said("I work at Norvik. " + "Ok. " * 40, "我住在上海浦东。")


def estimate(passages, settings, **options):
    return costs.estimate(passages, ClaudeTransport(settings), **options)


def test_the_estimate_covers_what_extracting_and_judging_are_charged(backend, meter, settings):
    backend.extractor.extract([CHAT])
    backend.judge.judge([pair("I work at Halden.", "I work at Norvik.")])

    expected = estimate([CHAT], settings)
    charged = sum(usage.input_tokens for usage in meter.settled.values())
    assert charged < expected.input_tokens < 3 * charged
    assert expected.dollars == pytest.approx(
        (expected.input_tokens * 0.1 + expected.output_tokens * 0.5) / 1e6
    )


def test_a_batch_halves_extraction_and_not_judging(settings):
    live, batch = estimate([CHAT], settings), estimate([CHAT], settings, batch=True)
    assert live.dollars / 2 < batch.dollars < live.dollars
    assert batch.input_tokens == live.input_tokens


def test_estimates_add_up_and_passages_with_nothing_new_are_free(settings):
    assert estimate([Passage(())], settings) == Estimate()
    assert estimate(iter([CHAT, CHAT]), settings).input_tokens == 2 * estimate([CHAT], settings).input_tokens


def test_prices_from_the_environment_join_those_built_in(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMLINE_CLAUDE_PRICES", '{"claude-haiku-5-5": {"input": 1, "output": 5}}')
    dearer = load_settings(home=tmp_path)
    assert estimate([CHAT], dearer).dollars == pytest.approx(10 * estimate([CHAT], settings).dollars)
    assert "claude-sonnet-5-6" in dearer.claude_prices
