"""What each failure of the Claude API means for the work: pause, try again, split, or give up.

The API's own messages can echo a request, so they are read here and never passed on.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from memline.backends.llm.failures import CutOffError, OversizedError, TimedOutError, UnansweredError
from memline.errors import MemlineError, PermanentError, SuspectError, TransientError, UnavailableError

_OUTAGE_SECONDS = 15.0
_MEND_SECONDS = 60.0
_BILLING_SECONDS = 600.0
_LONGEST_WAIT_SECONDS = 3600.0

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
# These come as bad requests, yet they hold for every request until someone mends the account.
_ACCOUNT_CODES = ("organization_", "cmek_", "claude_code_", "inference_geo_", "user_profile_")
# These causes have no code, so their wording is all there is to go by.
_NO_CREDIT = ("credit balance", "usage limit")
_TOO_LONG = ("prompt is too long", "context limit", "context window")
_SETTING_OF_PARAMETER = {"effort": "MEMLINE_CLAUDE_EFFORT", "max_tokens": "MEMLINE_CLAUDE_MAX_TOKENS"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Rejection:
    """An error as the API reports it."""

    status: int | None = None
    type: str | None = None
    code: str | None = None
    message: str = ""
    retry_after: float | None = None
    request_id: str | None = None


@contextmanager
def translated(model: str) -> Iterator[None]:
    """Turn whatever the SDK raises, also while a stream is read, into one of memline's errors."""
    import anthropic
    import httpx2

    def silence(error: Exception) -> type[UnavailableError]:
        unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        if unsent:
            return UnavailableError
        timed_out = isinstance(error, anthropic.APITimeoutError | httpx2.TimeoutException)
        return TimedOutError if timed_out else UnansweredError

    try:
        yield
    except anthropic.APIStatusError as error:
        rejection = Rejection(
            status=error.status_code if error.status_code >= 300 else None,
            type=error.type,
            code=error.error_code,
            message=str(error.api_message or ""),
            retry_after=_seconds(error.response.headers.get("retry-after", "")),
            request_id=error.request_id,
        )
        raise error_for(rejection, model) from None
    except (anthropic.APITimeoutError, httpx2.TimeoutException) as error:
        raise silence(error)(
            "Claude did not answer in time; if this goes on, raise MEMLINE_CLAUDE_TIMEOUT_SECONDS",
            retry_after=_OUTAGE_SECONDS,
        ) from None
    except (anthropic.APIConnectionError, httpx2.TransportError) as error:
        raise silence(error)(
            "Claude cannot be reached; check the network, and ANTHROPIC_BASE_URL if it is set",
            retry_after=_OUTAGE_SECONDS,
        ) from None
    except (anthropic.AnthropicError, httpx2.DecodingError, json.JSONDecodeError, UnicodeDecodeError):
        raise unreadable_response() from None


def unreadable_response() -> TransientError:
    return TransientError("the response is not one of Claude's; check ANTHROPIC_BASE_URL and any proxy")


def error_for(rejection: Rejection, model: str) -> MemlineError:
    status = rejection.status or _STATUS_OF_TYPE.get(rejection.type or "", 500)
    facts = (f"HTTP {status}", rejection.code or rejection.type, rejection.request_id)
    detail = f"({', '.join(str(fact) for fact in facts if fact)})"
    if status == 413 or (status == 400 and _says(rejection, _TOO_LONG)):
        return OversizedError(f"the request is too long for {model} {detail}")
    if pause := _account_pause(rejection, status, model) or _service_pause(status):
        message, seconds = pause
        wait = seconds if rejection.retry_after is None else rejection.retry_after
        if status == 408 or (status >= 500 and status != 529):
            symptom = f"Claude answered with an error {detail}"
            return SuspectError(f"{message} {detail}", retry_after=wait, symptom=symptom)
        return UnavailableError(f"{message} {detail}", retry_after=wait)
    if status in (409, 499):
        return TransientError(f"the request to Claude was interrupted {detail}")
    return PermanentError(f"Claude rejected the request as invalid {detail}")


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


def _account_pause(rejection: Rejection, status: int, model: str) -> tuple[str, float] | None:
    """Trouble that waits for a person. Failing events for it would fail every one of them."""
    code = rejection.code or ""
    if status == 402 or "spend_limit" in code or (status == 400 and _says(rejection, _NO_CREDIT)):
        mend = "raise the limit or add credit in the Claude Console"
        return f"the Anthropic account is at its spend limit; {mend}", _BILLING_SECONDS
    if status == 401:
        mend = "set ANTHROPIC_API_KEY to a valid one, then restart or run `memline backend claude`"
        return f"Claude rejected the API key; {mend}", _MEND_SECONDS
    if status == 403 or (status == 400 and code.startswith(_ACCOUNT_CODES)):
        return f"this key may not use {model}; check the account in the Claude Console", _MEND_SECONDS
    if status == 404:
        mend = "check MEMLINE_CLAUDE_MODEL, MEMLINE_CLAUDE_JUDGE_MODEL and ANTHROPIC_BASE_URL"
        return f"the model {model} was not found; {mend}", _MEND_SECONDS
    if status < 400 or status in (405, 407):
        return "the address does not serve Claude; check ANTHROPIC_BASE_URL and any proxy", _MEND_SECONDS
    for parameter, setting in _SETTING_OF_PARAMETER.items():
        if status == 400 and _says(rejection, (parameter,)):
            return f"{model} does not accept this {parameter}; change or unset {setting}", _MEND_SECONDS
    return None


def _service_pause(status: int) -> tuple[str, float] | None:
    if status == 429:
        return "Claude's rate limit is reached; if this goes on, lower MEMLINE_CONCURRENCY", _OUTAGE_SECONDS
    if status == 408 or status >= 500:
        state = "overloaded" if status == 529 else "having an outage"
        return f"Claude is {state}; work resumes by itself once it is back", _OUTAGE_SECONDS
    return None


def _says(rejection: Rejection, phrases: tuple[str, ...]) -> bool:
    return any(phrase in rejection.message.lower() for phrase in phrases)


def _seconds(retry_after: str) -> float | None:
    try:
        seconds = float(retry_after)
    except ValueError:
        return None
    return min(max(seconds, 0), _LONGEST_WAIT_SECONDS) if math.isfinite(seconds) else None
