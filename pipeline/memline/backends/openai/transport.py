"""Putting a question to an OpenAI-compatible server, in the form that it accepts."""

import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from memline.backends.llm.caller import Completion
from memline.backends.llm.connection import (
    Connection,
    client_options,
    imported,
    sealed_http,
    without_headers_of,
)
from memline.backends.llm.failures import (
    MEND_SECONDS,
    Advice,
    OversizedError,
    Rejection,
    error_for,
    translated,
)
from memline.backends.llm.question import ModelQuestion, Purpose, schema_of
from memline.backends.openai.reply import ChatCompletion
from memline.backends.registry import BackendKind
from memline.config.choice import Choice
from memline.config.claude import Price
from memline.config.openai import is_loopback_url
from memline.config.settings import Settings
from memline.errors import ConfigError, MemlineError, UnavailableError

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

_ADVICE = Advice(
    service="the model server",
    address="MEMLINE_OPENAI_BASE_URL",
    timeout="MEMLINE_OPENAI_TIMEOUT_SECONDS or lower MEMLINE_CONCURRENCY",
    models="MEMLINE_OPENAI_MODEL",
    key="set MEMLINE_OPENAI_API_KEY to a valid one, then restart or run `memline backend openai`",
    account="the provider's console",
    parameters=dict.fromkeys(("max_tokens", "max_completion_tokens"), "lower MEMLINE_OPENAI_MAX_TOKENS"),
)
# Servers default to a temperature that suits chat. At 0, a retry would repeat a bad answer.
_TEMPERATURE = 0.2
# If so little text does not fit beside the instructions, no event will.
_LITTLE_CHARACTERS = 600


@dataclass(frozen=True, slots=True)
class _Dialect:
    """The parameters that a server takes. It starts with the strictest, and gives way as they are refused."""

    formats: tuple[str, ...] = ("json_schema", "json_object")
    length: str = "max_tokens"
    temperature: bool = True

    def after(self, rejection: Rejection) -> "_Dialect":
        if rejection.status not in (400, 422, 500, 501):
            return self
        if self.length == "max_tokens" and rejection.says("use 'max_completion_tokens'"):
            return replace(self, length="max_completion_tokens")
        if self.temperature and rejection.says("temperature"):
            return replace(self, temperature=False)
        if rejection.says("response_format", "response format", "schema", "json_object", "grammar"):
            return replace(self, formats=self.formats[1:])
        return self

    def parameters(self, question: ModelQuestion[BaseModel], max_tokens: int) -> dict[str, Any]:
        parameters: dict[str, Any] = {self.length: max_tokens}
        if self.temperature:
            parameters["temperature"] = _TEMPERATURE
        if self.formats:
            parameters["response_format"] = {"type": self.formats[0]}
        if "json_schema" in self.formats:
            schema = {"name": question.purpose, "strict": True, "schema": schema_of(question.shape)}
            parameters["response_format"]["json_schema"] = schema
        return parameters


class OpenAITransport:
    def __init__(self, settings: Settings, kind: BackendKind) -> None:
        connect = partial(_connect, settings.openai_timeout_seconds)
        self._connection = Connection(kind.name, settings.home, settings.openai_choice, connect)
        self._dialect = _Dialect()
        self.max_tokens = settings.openai_max_tokens

    def price(self, purpose: Purpose) -> Price | None:
        try:
            return _price(self._connection.choice())
        except ConfigError:
            return None  # A shell that estimates for workers need not know their server.

    def send(self, question: ModelQuestion[BaseModel]) -> Completion:
        (choice, client), started = self._connection.open(), time.monotonic()
        try:
            reply = ChatCompletion.model_validate(self._post(client, choice.model, question))
        except ValidationError:
            raise _ADVICE.unreadable() from None
        except OversizedError as error:
            raise _unless_hopeless(error, question) from None
        usage = reply.charge(question, choice.model, _price(choice), time.monotonic() - started)
        trouble = reply.error(question)
        return Completion(reply.text, usage, trouble and _unless_hopeless(trouble, question))

    def check(self) -> list[str]:
        choice, client = self._connection.open()
        with _translated(choice.model):
            listed = client.models.with_raw_response.list().http_response.json()
        try:
            names = {str(model["id"]).removesuffix(":latest") for model in listed["data"] or ()}
        except (KeyError, TypeError):
            raise _ADVICE.unreadable() from None
        # A server with one model, such as llama.cpp, answers to any name.
        if len(names) != 1 and choice.model.removesuffix(":latest") not in names:
            raise ConfigError(f"the server does not list the model {choice.model}; check {_ADVICE.models}")
        return list(names) if len(names) == 1 else [choice.model]

    def _post(self, client: "OpenAI", model: str, question: ModelQuestion[BaseModel]) -> object:
        from openai import APIStatusError

        # Most servers hold the model to a schema without showing it, and some ignore it.
        messages: Any = [
            {"role": "system", "content": question.instructions_with_schema()},
            {"role": "user", "content": question.data},
        ]
        dialect = self._dialect
        with _translated(model):
            while True:
                try:
                    response = client.chat.completions.with_raw_response.create(
                        model=model, messages=messages, **dialect.parameters(question, self.max_tokens)
                    )
                except APIStatusError as error:
                    if (plainer := dialect.after(_rejection(error))) == dialect:
                        raise
                    dialect = plainer
                else:
                    self._dialect = dialect
                    return response.http_response.json()


def _connect(timeout: float, choice: Choice, chosen: bool) -> "OpenAI":
    """Every argument that the SDK would otherwise take from an `OPENAI_*` variable is given."""
    sdk = imported("openai", "openai")
    key = choice.key or "none"
    headers = without_headers_of(sdk, "OPENAI_CUSTOM_HEADERS", {"authorization": f"Bearer {key}"})
    headers |= dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), sdk.omit)
    # Text for a server on this machine must not leave it by a proxy, and no text by a redirect.
    if is_loopback_url(choice.url):
        http = sealed_http(sdk, choice, proxy=None, follow_redirects=False)
    elif chosen:
        http = sealed_http(sdk, choice, follow_redirects=False)
    else:
        http = sdk.DefaultHttpxClient(follow_redirects=False)
    options = client_options(sdk, choice, timeout)
    client: OpenAI = sdk.OpenAI(
        api_key=key, admin_api_key="", default_headers=headers, http_client=http, **options
    )
    return client


def _price(choice: Choice) -> Price | None:
    return Price.model_validate(choice.price) if choice.price else None


def _translated(model: str) -> AbstractContextManager[None]:
    import openai

    return translated(openai, _ADVICE, lambda error: error_for(_rejection(error), model, _ADVICE))


def _rejection(error: "APIStatusError") -> Rejection:
    return Rejection(
        status=error.status_code,
        code=error.code,
        message=str(error.body),
        retry_after=error.response.headers.get("retry-after", ""),
        request_id=error.request_id,
    )


def _unless_hopeless(error: MemlineError, question: ModelQuestion[BaseModel]) -> MemlineError:
    if isinstance(error, OversizedError) and len(question.data) < _LITTLE_CHARACTERS:
        return UnavailableError(
            "the model's context window is too small for memline's instructions and an answer; give it "
            "8,192 tokens or more, or lower MEMLINE_OPENAI_MAX_TOKENS",
            retry_after=MEND_SECONDS,
        )
    return error
