"""What each failure of a model service means for the work: pause, try again, split, or give up.

A service's own messages can echo a request, so they are read here and never passed on.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from memline.errors import MemlineError, PermanentError, SuspectError, TransientError, UnavailableError

MEND_SECONDS = 60.0
_OUTAGE_SECONDS = 15.0
_BILLING_SECONDS = 600.0
_LONGEST_WAIT_SECONDS = 3600.0

# A server can put anything into a code, and only a plain word is safe to repeat.
_PLAIN_FACT = r"(HTTP )?[A-Za-z0-9_-]{1,64}"
# These come as bad requests, yet they hold for every request until someone mends the account.
_ACCOUNT_CODES = ("organization_", "cmek_", "claude_code_", "inference_geo_", "user_profile_")
_NO_CREDIT_CODES = ("spend_limit", "insufficient_quota")
# These causes have no code that services share, so their wording is all there is to go by.
_NO_CREDIT = ("credit balance", "usage limit")
_TOO_LONG = (
    "is too long",
    "context limit",
    "context window",
    "context length",
    "context size",
    "context_length",
)


class CutOffError(TransientError):
    """The answer did not fit. A smaller question may."""


class OversizedError(PermanentError):
    """The question did not fit. A smaller one may."""


class UnansweredError(SuspectError):
    """The request went out and no answer came, so it may have been carried out."""


class TimedOutError(UnansweredError):
    """The service may still be working on it, and will then bill it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rejection:
    """An error as a service reports it."""

    status: int
    code: str | None = None
    message: str = ""
    retry_after: str = ""
    request_id: str | None = None
    blames_request: bool = False
    """It comes from an API that is known to accept memline's requests in general."""

    def says(self, *phrases: str) -> bool:
        return any(phrase in self.message.lower() for phrase in phrases)


@dataclass(frozen=True, slots=True, kw_only=True)
class Advice:
    """What a message calls a service, and the settings that mend each kind of trouble with it."""

    service: str
    address: str
    timeout: str
    models: str
    key: str
    account: str
    parameters: Mapping[str, str]
    """The mend for each parameter that a rejection may name."""

    def unreadable(self) -> TransientError:
        return TransientError(
            f"the response is not one of {self.service}'s; check {self.address} and any proxy"
        )


@contextmanager
def translated(sdk: ModuleType, advice: Advice, rejected: Callable[[Any], MemlineError]) -> Iterator[None]:
    """Turn what an SDK raises, also while a stream is read, into one of memline's errors."""
    import httpx2

    try:
        yield
    except sdk.APIStatusError as error:
        raise rejected(error) from None
    except (sdk.APIConnectionError, httpx2.TransportError) as error:
        unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        if isinstance(error, sdk.APITimeoutError | httpx2.TimeoutException):
            kind: type[UnavailableError] = TimedOutError
            trouble = f"did not answer in time; if this goes on, raise {advice.timeout}"
        else:
            kind, trouble = UnansweredError, f"cannot be reached; check the network, and {advice.address}"
        kind = UnavailableError if unsent else kind
        raise kind(f"{advice.service} {trouble}", retry_after=_OUTAGE_SECONDS) from None
    except (sdk.APIError, httpx2.DecodingError, json.JSONDecodeError, UnicodeDecodeError):
        raise advice.unreadable() from None


def error_for(rejection: Rejection, model: str, advice: Advice) -> MemlineError:
    status, service = rejection.status, advice.service
    facts = (f"HTTP {status}", rejection.code, rejection.request_id)
    detail = f"({', '.join(fact for fact in facts if fact and re.fullmatch(_PLAIN_FACT, fact))})"
    symptom = f"{service} answered with an error {detail}"
    if status == 413 or (status in (400, 422, 500) and rejection.says(*_TOO_LONG)):
        return OversizedError(f"the request is too long for {model} {detail}")
    if pause := _account_pause(rejection, model, advice) or _service_pause(status, service):
        message, seconds = pause
        wait = _seconds(rejection.retry_after, seconds)
        if status == 408 or (status >= 500 and status != 529):
            return SuspectError(f"{message} {detail}", retry_after=wait, symptom=symptom)
        return UnavailableError(f"{message} {detail}", retry_after=wait)
    if status in (409, 499):
        return TransientError(f"the request to {service} was interrupted {detail}")
    if rejection.blames_request:
        return PermanentError(f"{service} rejected the request as invalid {detail}")
    # A gateway or server may reject every request in this way. A control call tells.
    message = f"{service} rejects memline's requests; see its log, and check {advice.address} {detail}"
    return SuspectError(message, retry_after=MEND_SECONDS, symptom=symptom)


def _account_pause(rejection: Rejection, model: str, advice: Advice) -> tuple[str, float] | None:
    """Trouble that waits for a person. Failing events for it would fail every one of them."""
    status, code = rejection.status, rejection.code or ""
    no_credit = any(each in code for each in _NO_CREDIT_CODES)
    if status == 402 or no_credit or (status == 400 and rejection.says(*_NO_CREDIT)):
        mend = f"raise the limit or add credit in {advice.account}"
        return f"the account is at its spend limit; {mend}", _BILLING_SECONDS
    if status == 401:
        return f"{advice.service} rejected the API key; {advice.key}", MEND_SECONDS
    if status == 403 or (status == 400 and code.startswith(_ACCOUNT_CODES)):
        return f"this key may not use {model}; check the account in {advice.account}", MEND_SECONDS
    if status == 404:
        return f"the model {model} was not found; check {advice.models} and {advice.address}", MEND_SECONDS
    if status < 400 or status in (405, 407):
        mend = f"check {advice.address} and any proxy"
        return f"the address does not serve {advice.service}; {mend}", MEND_SECONDS
    for parameter, mend in advice.parameters.items():
        if status in (400, 422) and rejection.says(parameter):
            return f"{parameter} is not accepted for {model}; {mend}", MEND_SECONDS
    return None


def _service_pause(status: int, service: str) -> tuple[str, float] | None:
    if status == 429:
        mend = "if this goes on, lower MEMLINE_CONCURRENCY"
        return f"{service}'s rate limit is reached; {mend}", _OUTAGE_SECONDS
    if status == 408 or status >= 500:
        state = "overloaded" if status == 529 else "having an outage"
        return f"{service} is {state}; work resumes by itself once it is back", _OUTAGE_SECONDS
    return None


def _seconds(retry_after: str, default: float) -> float:
    try:
        seconds = float(retry_after)
    except ValueError:
        return default
    return min(max(seconds, 0), _LONGEST_WAIT_SECONDS) if math.isfinite(seconds) else default
