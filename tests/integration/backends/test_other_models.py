"""The pipeline on an OpenAI-compatible server, and the scoring of a back end."""

import pytest

from tests.support.chats import chat, contents, ingest
from tests.support.commands import run
from tests.support.fake_claude import ApiError
from tests.support.fake_services import FakeOpenAI

WORK = "I work at Norvik."


@pytest.fixture
def server(monkeypatch):
    with FakeOpenAI() as server:
        for name, value in (server.env | {"MEMLINE_EXTRACTOR": "openai"}).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def unpriced(server, monkeypatch):
    """The server is taken for one on another machine."""
    monkeypatch.setattr("memline.config.openai.is_loopback_url", lambda url: False)


def test_a_model_of_unknown_price_works_and_its_tokens_are_counted(unpriced, open_memline):
    ingest(memline := open_memline(), chat(WORK))
    assert contents(memline.memories()) == [WORK]
    assert memline.status().spend.input_tokens > 0


def test_a_model_of_unknown_price_is_not_called_under_a_limit(server, unpriced, open_memline):
    ingest(memline := open_memline(daily_spend_limit=5), chat(WORK))
    assert server.requests == []
    assert "MEMLINE_OPENAI_PRICE" in memline.status().problems[0]


def test_a_server_that_rejects_everything_fails_no_event(server, open_memline):
    server.fault = lambda body: ApiError(400, "System role not supported")
    ingest(memline := open_memline(), chat(WORK))
    assert memline.status().events == {"pending": 1, "done": 0, "failed": 0}


def test_evaluating_counts_what_was_found_invented_and_wrongly_replaced(claude, open_memline):
    def extract(turns):
        kept = [turn.text for turn in turns if "pnpm" in turn.text or "Cassandra" in turn.text]
        return [{"content": text} for text in kept] + [{"content": "Keeps bees.", "quote": "never said"}]

    claude.extract, claude.judge = extract, lambda earlier, later: "replaces"
    claude.fault = lambda body: "garbage" if "mutex" in body["messages"][0]["content"] else None
    memline = open_memline()

    scores = memline.admin.evaluate(lambda estimate: estimate.dollars > 0)

    assert (scores.found, scores.kept, scores.unwanted, scores.unusable_answers) == (1, 2, 1, 1)
    assert (scores.pairs, scores.judged_right, scores.hidden) == (30, 11, 13)
    assert 0 < scores.cost == pytest.approx(memline.status().spend.cost)
    assert memline.memories() == []


def test_evaluating_spends_nothing_unasked(claude):
    assert "add --yes" in run("evaluate", expect=1).stderr
    assert claude.requests == []
