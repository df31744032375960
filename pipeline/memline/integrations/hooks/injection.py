"""Finding the text to inject."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from memline.errors import UnavailableError
from memline.importers.projects import project_of
from memline.integrations.hooks.call import PROMPT, Call
from memline.integrations.hooks.state import Visit
from memline.text import injected
from memline.text.pastes import without_pastes
from memline.text.words import storable

if TYPE_CHECKING:
    from memline import Memline

MAX_CHARACTERS = 10_000

_OVERVIEW_TOKENS = 800
_PROMPT_TOKENS = 400
_PROMPT_EDGE = 50_000
# The caller keeps the time.
_NO_TIMEOUT = 3600


class Injection(NamedTuple):
    text: str
    ids: list[str]
    """Of the memories, entities and other lines in it."""


class Asker:
    def __init__(self, memline: "Memline", call: Call, visit: Visit) -> None:
        self._memline = memline
        self._call = call
        self._visit = visit
        self._query = typed_words(call.prompt) if call.event == PROMPT else None

    def ask(self, *, keywords_only: bool, touch: bool = True) -> Injection:
        """What bears on the prompt, or the overview as a conversation starts."""
        if self._query == "":
            return Injection("", [])
        return within_limit(
            lambda budget: self._context(budget, keywords_only, touch),
            _OVERVIEW_TOKENS if self._query is None else _PROMPT_TOKENS,
        )

    def _context(self, budget: int, keywords_only: bool, touch: bool) -> Injection:
        context = self._memline.context(
            self._query,
            user=self._call.user,
            project=project_of(self._call.cwd),
            conversation_id=self._call.session_id or None,
            budget=budget,
            exclude=self._visit.shown,
            profile=not self._visit.forked,
            excerpts=True,
            keywords_only=keywords_only,
            timeout=_NO_TIMEOUT,
            touch=touch,
        )
        if context.skipped:
            raise UnavailableError(f"no memories were injected: {context.skipped}")
        text = "\n".join(filter(None, (context.system, context.user_prefix)))
        return Injection(text, [*context.memory_ids, *context.other_ids])


def typed_words(prompt: str) -> str:
    """A question that follows a long paste is still the question."""
    if len(prompt) > 2 * _PROMPT_EDGE:
        prompt = f"{prompt[:_PROMPT_EDGE]}\n{prompt[-_PROMPT_EDGE:]}"
    return without_pastes(injected.strip(storable(prompt))).strip()


def fits(text: str) -> bool:
    """Claude Code counts as JavaScript does, in UTF-16 units."""
    return len(text.encode("utf-16-le")) <= 2 * MAX_CHARACTERS


def within_limit(fetch: Callable[[int], Injection], budget: int) -> Injection:
    """Ask again for less rather than cut: a cut block has no end, and its last memories count as shown."""
    while budget:
        injection = fetch(budget)
        if fits(injection.text):
            return injection
        budget //= 2
    return Injection("", [])
