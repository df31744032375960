"""Finding the text to inject: from a running `memline serve`, or else from keywords in this process."""

import json
import os
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from memline.errors import UnavailableError
from memline.importers.projects import project_of
from memline.text import injected
from memline.text.pastes import without_pastes
from memline.text.redaction import redact
from memline.text.words import storable

MAX_CHARACTERS = 10_000

_OVERVIEW_TOKENS = 800
_PROMPT_TOKENS = 400
_PROMPT_EDGE = 50_000


class Injection(NamedTuple):
    text: str
    ids: list[str]
    """Of the memories, entities and other lines in it."""


class Asker:
    """`on_failure` hears of a server that is running and did not answer. Keywords then stand in."""

    def __init__(self, home: Path, server_seconds: float, on_failure: Callable[[Exception], None]) -> None:
        self._home = home
        self._server_seconds = server_seconds
        self._on_failure = on_failure

    def ask(self, prompt: str | None, *, user: str, cwd: str, exclude: list[str]) -> Injection:
        """What bears on the prompt, or the overview if it is None."""
        query = None if prompt is None else typed_words(prompt)
        if query == "":
            return Injection("", [])
        request = {
            "query": query,
            "user": user,
            "project": project_of(cwd or str(Path.cwd())),
            "exclude": exclude,
        }
        return within_limit(
            lambda budget: self._context(request | {"budget": budget}),
            _OVERVIEW_TOKENS if query is None else _PROMPT_TOKENS,
        )

    def _context(self, request: dict[str, Any]) -> Injection:
        try:
            if injection := self._from_server(request):
                return injection
        except UnavailableError as error:
            self._on_failure(UnavailableError(f"keywords were used, because `memline serve` {error}"))
        return self._from_keywords(request)

    def _from_server(self, request: dict[str, Any]) -> Injection | None:
        """`http.client` follows no redirect and uses no proxy, so the prompt goes nowhere else."""
        if (server := _running_server(self._home)) is None:
            return None
        address, key = server
        body = json.dumps(request | {"query": request["query"] and redact(request["query"])})
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        try:
            connection = HTTPConnection(address, timeout=self._server_seconds)
            try:
                connection.request("POST", "/v1/context", body, headers)
                if (response := connection.getresponse()).status != 200:
                    raise UnavailableError(f"answered with status {response.status}")
                context = json.load(response)
            finally:
                connection.close()
            if context.get("skipped"):
                raise UnavailableError(f"reported that {context['skipped']}")
            return _injection(
                context["system"], context["user_prefix"], context["memory_ids"] + context["other_ids"]
            )
        except ConnectionRefusedError:
            return None
        except TimeoutError:
            raise UnavailableError(f"did not answer in {self._server_seconds:.2g} s") from None
        except (OSError, HTTPException, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UnavailableError(f"gave no usable answer ({type(error).__name__})") from None

    def _from_keywords(self, request: dict[str, Any]) -> Injection:
        # NumPy would start a thread for each core as it is imported, to do almost nothing with them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from memline import Memline

        with Memline(home=self._home) as memline:
            context = memline.context(**request, keywords_only=True)
        if context.skipped:
            raise UnavailableError(f"no memories were injected: {context.skipped}")
        return _injection(context.system, context.user_prefix, [*context.memory_ids, *context.other_ids])


def typed_words(prompt: str) -> str:
    """A question that follows a long paste is still the question."""
    if len(prompt) > 2 * _PROMPT_EDGE:
        prompt = f"{prompt[:_PROMPT_EDGE]}\n{prompt[-_PROMPT_EDGE:]}"
    return without_pastes(injected.strip(storable(prompt))).strip()


def within_limit(fetch: Callable[[int], Injection], budget: int) -> Injection:
    """Ask again for less rather than cut: a cut block has no end, and its last memories count as shown."""
    while budget:
        injection = fetch(budget)
        # Claude Code counts as JavaScript does, in UTF-16 units.
        if len(injection.text.encode("utf-16-le")) <= 2 * MAX_CHARACTERS:
            return injection
        budget //= 2
    return Injection("", [])


def _injection(system: str, user_prefix: str, ids: list[str]) -> Injection:
    return Injection("\n".join(filter(None, (system, user_prefix))), ids)


def _running_server(home: Path) -> tuple[str, str] | None:
    """Its address and key. A server that was killed leaves its file, and its port to another program."""
    try:
        server = json.loads((home / "server.json").read_bytes())
        if os.name == "posix":
            os.kill(server["pid"], 0)
        else:
            import psutil

            if not psutil.pid_exists(server["pid"]):
                return None
        return urlsplit(server["url"]).netloc, str(server["key"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
