import json
import traceback

import pytest

from memline.backends.registry import KINDS, offered
from memline.config.settings import load_settings
from memline.errors import ConfigError, PermanentError, SuspectError, TransientError, UnavailableError
from tests.support.fake_claude import ApiError, RawAnswer
from tests.support.fake_claude_inputs import RecordingMeter, pair, said
from tests.support.fake_services import FakeOpenAI

WORK = "I work at Norvik."
LONG = [f"My cat number {number} is grey. {'Ok. ' * 100}" for number in range(4)]


@pytest.fixture
def server(monkeypatch):
    with FakeOpenAI() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def meter():
    return RecordingMeter()


@pytest.fixture
def build(server, meter):
    return lambda **settings: KINDS["openai"].connect(load_settings(**settings), meter)


def extract(backend, *texts):
    return [each.content for each in backend.extractor.extract([said(*texts)])[0].candidates]


def test_it_extracts_judges_and_summarises_under_a_strict_schema(server, build):
    backend, server.judge = build(), lambda earlier, later: "Replaces"
    assert extract(backend, WORK) == [WORK]
    assert backend.judge.judge([pair("I work at Halden.", WORK)])[0].relation == "replaces"
    assert backend.summariser.summarise("work", [WORK], 20) == WORK
    assert all(body["response_format"]["json_schema"]["strict"] for body in server.requests)


def test_openais_own_variables_are_never_used(server, build, monkeypatch):
    with FakeOpenAI() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")
        for name in ("http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY", "MEMLINE_OPENAI_API_KEY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Route: ambient")
        server.key = "none"

        assert extract(build(), WORK) == [WORK]
        with pytest.raises(ConfigError, match="MEMLINE_OPENAI_BASE_URL"):
            extract(build(openai_base_url=None), WORK)

    assert "ambient" not in str(server.visits[0][1])
    assert (other.visits, offered(load_settings())) == ([], "local")


@pytest.mark.parametrize(
    ("refused", "message", "calls"),
    [
        ('"json_schema"', "This response_format type is unavailable now", 2),
        ('"response_format"', "Unknown parameter: response_format", 3),
        ('"max_tokens"', "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", 2),
        ('"temperature"', "Unsupported value: 'temperature' does not support 0.2", 2),
    ],
)
def test_a_refused_parameter_is_left_out_from_then_on(server, build, refused, message, calls):
    server.fault = lambda body: ApiError(400, message) if refused in json.dumps(body) else None
    backend = build()
    assert extract(backend, WORK) == extract(backend, WORK) == [WORK]
    assert len(server.requests) == calls + 1


def test_thinking_aloud_and_a_code_fence_are_looked_past(server, build):
    def wrap(completion):
        message = completion["choices"][0]["message"]
        message["content"] = f"<think>Perhaps {{}}.</think>\n```json\n{message['content']}\n```\n"

    server.alter = wrap
    assert extract(build(), WORK) == [WORK]


@pytest.mark.parametrize(
    "fault",
    [
        "max_tokens",
        ApiError(400, "the request exceeds the available context size, try increasing it"),
        ApiError(400, "This model's maximum context length is 4096 tokens."),
    ],
)
def test_what_does_not_fit_is_asked_again_in_halves(server, build, fault):
    server.fail_next(fault)
    assert len(extract(build(), *LONG)) == len(LONG)
    assert len(server.requests) == 3


@pytest.mark.parametrize("tokens_read", [300, 2050])
def test_an_answer_to_a_silently_shortened_prompt_is_not_believed(server, build, tokens_read):
    def shorten(completion):
        completion["usage"]["prompt_tokens"] = tokens_read if len(server.requests) == 1 else 1900

    server.alter = shorten
    extract(build(), *LONG, *LONG, *LONG)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (401, UnavailableError, "MEMLINE_OPENAI_API_KEY"),
        (404, UnavailableError, "MEMLINE_OPENAI_MODEL"),
        (ApiError(429, code="insufficient_quota"), UnavailableError, "add credit"),
        (503, UnavailableError, "outage"),
        ("disconnect", UnavailableError, "cannot be reached"),
        (ApiError(400, "exceeds the available context size"), UnavailableError, "window is too small"),
        (ApiError(400, f"Cannot read {WORK}", code=WORK), SuspectError, "see its log"),
        ("not_json", TransientError, "proxy"),
        ("garbage", TransientError, "not JSON"),
        (RawAnswer(""), TransientError, "not JSON"),
        (RawAnswer("{}"), TransientError, "missing"),
        ("max_tokens", TransientError, "cut off"),
        ("refusal", PermanentError, "declined"),
    ],
)
def test_a_failure_is_named_and_is_never_nothing_to_remember(server, build, fault, error, words):
    server.fail_next(fault)
    with pytest.raises(error, match=words) as caught:
        extract(build(), WORK)
    assert "Norvik" not in "".join(traceback.format_exception(caught.value))
    assert len(server.requests) == 1


@pytest.mark.parametrize("alter", [lambda completion: None, lambda completion: completion.pop("usage")])
def test_a_call_is_charged_at_the_given_price_whether_or_not_the_server_counts(server, build, meter, alter):
    server.alter = alter
    extract(build(openai_price={"input": 1, "output": 3}), WORK)
    usage = meter.settled[0]
    assert 0 < usage.cost == pytest.approx((usage.input_tokens + 3 * usage.output_tokens) / 1e6)
    assert usage.cost < meter.reserved[0]


def test_a_model_is_free_on_this_machine_and_of_unknown_price_elsewhere(server):
    def price(**settings):
        return KINDS["openai"].transport(load_settings(**settings)).price("extract")

    assert (price().output, price(openai_base_url="https://models.invalid/v1")) == (0, None)


def test_the_check_wants_the_model_to_be_listed(server):
    assert KINDS["openai"].transport(load_settings()).check() == [server.model]
    with pytest.raises(ConfigError, match="does not list"):
        KINDS["openai"].transport(load_settings(openai_model="typo")).check()
