"""Reading the failures of the Claude API, and of the clouds and gateways that stand in for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from memline.backends.llm import failures
from memline.backends.llm.failures import Advice, CutOffError, OversizedError, Rejection
from memline.backends.registry import KINDS
from memline.config.choice import CLAUDE, SERVICES
from memline.errors import ConfigError, MemlineError, PermanentError, TransientError

if TYPE_CHECKING:
    from anthropic import APIStatusError

# An error inside a stream or a batch has a type and no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "conflict_error": 409,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}
_NO_SCHEMA = "set MEMLINE_CLAUDE_SCHEMA_IN_PROMPT=true, and leave MEMLINE_CLAUDE_EFFORT unset"
_CLAUDE = Advice(
    service="Claude",
    address="ANTHROPIC_BASE_URL",
    timeout="MEMLINE_CLAUDE_TIMEOUT_SECONDS",
    models="MEMLINE_CLAUDE_MODEL, MEMLINE_CLAUDE_JUDGE_MODEL",
    key="set ANTHROPIC_API_KEY to a valid one, then restart or run `memline backend claude`",
    account=KINDS[CLAUDE].console,
    parameters={
        "effort": "change or unset MEMLINE_CLAUDE_EFFORT",
        "max_tokens": "change or unset MEMLINE_CLAUDE_MAX_TOKENS",
        **dict.fromkeys(("output_config", "output_format", "structured_outputs"), _NO_SCHEMA),
    },
)
_CLOUDS = {
    name: replace(
        _CLAUDE,
        address=f"the region or {service.url_variable}",
        key=f"renew the credentials, then restart or run `memline backend {name}`",
        account=KINDS[name].console,
    )
    for name, service in SERVICES.items()
    if service.cloud_url
}

unreadable_response = _CLAUDE.unreadable


@contextmanager
def translated(model: str, backend: str = CLAUDE) -> Iterator[None]:
    import anthropic

    advice = _CLOUDS.get(backend, _CLAUDE)
    try:
        with failures.translated(anthropic, advice, lambda error: _rejected(error, model, advice)):
            yield
    except anthropic.AnthropicError:
        raise advice.unreadable() from None
    except Exception as error:
        # A cloud's library looks for credentials during the call, and the SDK lets its errors through.
        from_cloud = (
            type(error).__module__.startswith(("botocore.", "google.")) or type(error) is RuntimeError
        )
        if backend in _CLOUDS and from_cloud:
            kind = type(error).__name__
            raise ConfigError(f"no credentials for {backend} can be used ({kind}); {advice.key}") from None
        raise


def batch_error(kind: str, code: str | None, message: str, model: str) -> MemlineError:
    status = _STATUS_OF_TYPE.get(kind, 500)
    rejection = Rejection(status=status, code=code or kind, message=message, blames_request=True)
    return failures.error_for(rejection, model, _CLAUDE)


def _rejected(error: "APIStatusError", model: str, advice: Advice) -> MemlineError:
    rejection = Rejection(
        status=error.status_code if error.status_code >= 300 else _STATUS_OF_TYPE.get(str(error.type), 500),
        code=error.error_code or (str(error.type) if error.type else None),
        message=str(error.api_message or error.body),
        retry_after=error.response.headers.get("retry-after", ""),
        request_id=error.request_id,
        blames_request=bool(error.type and error.request_id),
    )
    return failures.error_for(rejection, model, advice)


def stop_error(stop_reason: str | None) -> MemlineError | None:
    """None if an answer that uses no tools is whole."""
    match stop_reason:
        case "end_turn":
            return None
        case "max_tokens":
            return CutOffError("Claude's answer was cut off; raise MEMLINE_CLAUDE_MAX_TOKENS")
        case "model_context_window_exceeded":
            return OversizedError("the request and its answer are too long for the model's context window")
        case "refusal":
            return PermanentError("Claude declined to read this text; MEMLINE_EXTRACTOR=local can read it")
    return TransientError(f"Claude stopped before its answer was complete ({stop_reason})")
