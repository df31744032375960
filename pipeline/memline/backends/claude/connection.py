"""The SDK's client for Anthropic's API, Amazon Bedrock or Google Vertex AI."""

import os
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from memline.backends.llm.connection import (
    Connection,
    client_options,
    imported,
    sealed_http,
    without_headers_of,
)
from memline.config.choice import CLAUDE, SERVICES, Choice, offered_choice, region_of
from memline.config.settings import Settings
from memline.errors import ConfigError

if TYPE_CHECKING:
    from anthropic import Anthropic


def claude_connection(
    settings: Settings, backend: str = CLAUDE, *, own_key: bool = False
) -> "Connection[Anthropic]":
    """With `own_key`, as in a chat, the process's environment counts and the store's choice does not.

    Use the client inside `failures.translated`, so that callers see only memline's errors.
    """
    return Connection(
        backend,
        None if own_key else settings.home,
        partial(offered_choice, backend, os.environ),
        partial(_connect, settings.claude_timeout_seconds),
    )


def _connect(timeout: float, choice: Choice, chosen: bool) -> "Anthropic":
    import anthropic

    client_class, credentials = {
        CLAUDE: (anthropic.Anthropic, _anthropic),
        "bedrock": (anthropic.AnthropicBedrock, _bedrock),
        "vertex": (anthropic.AnthropicVertex, _vertex),
    }[choice.backend]
    options = client_options(anthropic, choice, timeout) | credentials(choice)
    if chosen:
        token = options.get("auth_token")
        own = {"authorization": f"Bearer {token}"} if token else {}
        own |= {"x-api-key": choice.key} if choice.key and not SERVICES[choice.backend].cloud_url else {}
        options["default_headers"] = without_headers_of(anthropic, "ANTHROPIC_CUSTOM_HEADERS", own)
        options["http_client"] = sealed_http(anthropic, choice)
    # The clouds' clients have the same `messages`, but for batches.
    return cast("Anthropic", client_class(**options))


def _anthropic(choice: Choice) -> dict[str, Any]:
    if not (choice.key or choice.token):
        raise ConfigError(
            "Claude needs an API key: create one in the Claude Console and run "
            "`export ANTHROPIC_API_KEY=...`, or set MEMLINE_EXTRACTOR=local to extract without one"
        )
    return {"api_key": choice.key} if choice.key else {"auth_token": choice.token}


def _bedrock(choice: Choice) -> dict[str, Any]:
    account, region = choice.account, {"aws_region": region_of(choice.backend, choice.account)}
    if choice.key:
        return region | {"api_key": choice.key}
    if "AWS_BEARER_TOKEN_BEDROCK" in os.environ:  # The SDK would take it in place of the chosen account.
        raise ConfigError("AWS_BEARER_TOKEN_BEDROCK is empty or is not this store's key; unset it")
    imported("boto3", "bedrock")
    if "AWS_ACCESS_KEY_ID" not in account:
        return region | {"aws_profile": account.get("AWS_PROFILE")}
    return region | {
        "aws_access_key": account["AWS_ACCESS_KEY_ID"],
        "aws_secret_key": account.get("AWS_SECRET_ACCESS_KEY"),
        "aws_session_token": account.get("AWS_SESSION_TOKEN"),
    }


def _vertex(choice: Choice) -> dict[str, Any]:
    if not (project := choice.account.get("ANTHROPIC_VERTEX_PROJECT_ID")):
        raise ConfigError(SERVICES[choice.backend].without_payer)
    place = {"region": region_of(choice.backend, choice.account), "project_id": project}
    if choice.key:
        return place | {"access_token": choice.key}
    imported("google.auth", "vertex")
    return place
