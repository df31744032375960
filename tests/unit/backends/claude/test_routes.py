"""Claude through a token, a gateway, Bedrock and Vertex AI, with made-up credentials."""

import botocore.credentials
import google.auth
import pytest

from memline.backends.registry import KINDS, offered
from memline.config.choice import offered_choice, save_choice
from memline.config.settings import load_settings
from memline.errors import ConfigError, SuspectError, UnavailableError
from tests.support.fake_claude import ApiError, FakeClaude
from tests.support.fake_claude_http import Response
from tests.support.fake_claude_inputs import said
from tests.support.fake_services import FakeBedrock, FakeVertex

PASSAGES = [said("I work at Norvik.")]
CLOUDS = {"bedrock": FakeBedrock, "vertex": FakeVertex}


@pytest.fixture(autouse=True)
def no_search_for_credentials(monkeypatch, tmp_path):
    def refuse(*args, **options):
        pytest.fail("a cloud's library looked for credentials")

    monkeypatch.setattr(botocore.credentials, "create_credential_resolver", refuse)
    monkeypatch.setattr(google.auth, "default", refuse)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)


@pytest.fixture
def extract(meter, tmp_path, monkeypatch):
    def extract(name, variables):
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        backend = KINDS[name].connect(load_settings(home=tmp_path), meter)
        return [each.content for each in backend.extractor.extract(PASSAGES)[0].candidates]

    return extract


def test_a_token_alone_selects_claude_and_is_sent_as_a_bearer(extract, settings):
    with FakeClaude() as fake:
        assert extract("claude", {"ANTHROPIC_BASE_URL": fake.url, "ANTHROPIC_AUTH_TOKEN": fake.key})
    [(_, headers)] = fake.visits
    assert (offered(settings), headers["x-api-key"]) == ("claude", None)


def test_a_chosen_token_is_not_replaced_by_the_environment(extract, tmp_path):
    with FakeClaude() as fake:
        save_choice(tmp_path, offered_choice("claude", {"ANTHROPIC_AUTH_TOKEN": fake.key}, fake.url))
        assert extract("claude", {"ANTHROPIC_API_KEY": "b", "ANTHROPIC_CUSTOM_HEADERS": "Authorization: b"})
    assert fake.visits[0][1]["x-api-key"] is None


@pytest.mark.parametrize("name", CLOUDS)
def test_a_cloud_extracts_at_claudes_price(extract, meter, name):
    with CLOUDS[name]() as cloud:
        assert extract(name, cloud.env) == ["I work at Norvik."]
    usage = meter.settled[0]
    assert usage.cost == pytest.approx((usage.input_tokens * 0.1 + usage.output_tokens * 0.5) / 1e6)


@pytest.mark.parametrize("name", CLOUDS)
def test_a_chosen_cloud_account_is_used_whatever_the_environment_holds(extract, tmp_path, name):
    with CLOUDS[name]() as chosen, CLOUDS[name]() as other:
        save_choice(tmp_path, offered_choice(name, chosen.env))
        ambient = {key: value if "URL" in key else "other" for key, value in other.env.items()}
        assert extract(name, ambient)
    assert other.visits == []


@pytest.mark.parametrize(
    ("name", "change", "mend"),
    [
        ("bedrock", {"AWS_REGION": ""}, "AWS_REGION"),
        ("bedrock", {"AWS_ACCESS_KEY_ID": "", "AWS_PROFILE": "absent"}, "ProfileNotFound"),
        ("vertex", {"ANTHROPIC_VERTEX_PROJECT_ID": ""}, "PROJECT_ID"),
    ],
)
def test_a_cloud_that_is_not_set_up_says_what_is_missing(extract, name, change, mend):
    with CLOUDS[name]() as cloud, pytest.raises(ConfigError, match=mend):
        extract(name, cloud.env | change)
    assert cloud.visits == []


def test_a_gateway_that_rejects_output_config_pauses_work_until_the_schema_is_in_the_prompt(fake, build):
    rejection = ApiError(400, "output_config: Extra inputs are not permitted")
    fake.fault = lambda body: rejection if "output_config" in body else None
    with pytest.raises(UnavailableError, match="MEMLINE_CLAUDE_SCHEMA_IN_PROMPT"):
        build().extractor.extract(PASSAGES)
    assert build(claude_schema_in_prompt=True).extractor.extract(PASSAGES)[0].candidates


def test_a_gateways_unexplained_rejection_is_not_blamed_on_the_event(extract):
    class Gateway(FakeClaude):
        def _route(self, *request):
            return Response('{"detail": "Bad request"}', 400)

    with Gateway() as gateway, pytest.raises(SuspectError):
        extract("claude", gateway.env)
