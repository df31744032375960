"""Putting memory into a prompt."""

from collections.abc import Iterable
from contextlib import suppress

from memline import injected
from memline.api.base import choice, several, within
from memline.api.reading import Reading
from memline.context.assembly import assemble
from memline.context.deadline import Deadline
from memline.context.request import Request
from memline.context.result import Context, Style
from memline.errors import InvalidInputError, MemlineError, StoreError
from memline.memory import MemoryType
from memline.recall.query import MAX_QUERY_CHARACTERS, Query
from memline.store import listing
from memline.text import normalise_tags, storable

MAX_TOKENS = 10_000_000
MAX_RECALLED = 100
FULLEST_REQUEST = 0.92
_TOUCH_SECONDS = 1


class Prompting(Reading):
    def context(
        self,
        query: str | None = None,
        *,
        user: str | None = None,
        project: str | None = None,
        budget: int = 800,
        exclude: Iterable[str] = (),
        keywords_only: bool = False,
        limit: int = 8,
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        template: str | None = None,
        style: str = "plain",
        double_anchor: bool = False,
        resume: bool | None = None,
        conversation_id: str | None = None,
        document: str | None = None,
        prompt_tokens: int = 0,
        token_limit: int | None = None,
        timeout: float | None = None,
        touch: bool = True,
    ) -> Context:
        """Text for a request, within `budget` tokens: what bears on `query`, or an overview without one.

        Pinned memories always come, and up to `limit` recalled ones, apart from the ids in `exclude`.
        `keywords_only` loads no model, and neither does an overview. `resume` adds the anchor of the
        project's last conversation other than `conversation_id`; an overview does so by default.

        Only bad arguments raise. If recall fails, takes over `timeout` seconds, or would take a request
        of `prompt_tokens` past 92% of `token_limit`, the context is empty and `skipped` says why.
        """
        settings = self.settings
        timeout = settings.context_timeout_seconds if timeout is None else timeout
        token_limit = settings.context_token_limit if token_limit is None else token_limit
        within("budget", budget, 0, MAX_TOKENS)
        within("limit", limit, 1, MAX_RECALLED)
        within("prompt_tokens", prompt_tokens, 0, 2**31 - 1)
        within("token_limit", token_limit, 1, MAX_TOKENS)
        within("timeout", timeout, 0.001, 3600)
        text = storable(injected.strip(query or "")[:MAX_QUERY_CHARACTERS])
        request = Request(
            query=Query(
                text=text,
                user=self._user(user),
                project=self._project(project),
                now=self._runtime.clock(),
                limit=limit,
                min_confidence=settings.min_confidence,
                types=frozenset(choice(MemoryType, each) for each in several(types)),
                tags=frozenset(normalise_tags(several(tags))),
            ),
            budget=int(budget),
            exclude=frozenset(several(exclude)),
            keywords_only=keywords_only,
            style=choice(Style, style),
            double_anchor=double_anchor,
            resume=not text if resume is None else resume,
            conversation_id=conversation_id,
            template=template,
            document=document,
        )
        context = self._assemble(request, timeout)
        if context.tokens and prompt_tokens + context.tokens > FULLEST_REQUEST * token_limit:
            context = Context(
                skipped=f"the request would fill over {FULLEST_REQUEST:.0%} of its {token_limit:,} tokens"
            )
        if touch and context.memory_ids:
            # A busy store costs the record of a use, not the block.
            with suppress(TimeoutError, StoreError):
                Deadline(min(timeout, _TOUCH_SECONDS)).run(lambda: self._touch(context.memory_ids))
        return context

    def _assemble(self, request: Request, timeout: float) -> Context:
        deadline = Deadline(timeout, start_up_seconds=self.settings.context_start_up_seconds)
        try:
            return deadline.run(lambda: assemble(self._runtime, request, self._search, deadline))
        except InvalidInputError:
            raise
        except TimeoutError:
            return Context(skipped=f"recall took over {timeout:g} s; see MEMLINE_CONTEXT_TIMEOUT_SECONDS")
        except MemlineError as error:
            return Context(skipped=f"recall failed: {error}")
        except Exception as error:  # noqa: BLE001 - the reply matters more than its memory
            # A library's message may quote the question.
            return Context(skipped=f"recall failed with {type(error).__name__}; `memline recall` shows more")

    def _touch(self, memory_ids: list[str]) -> None:
        with self._runtime.database.write() as connection:
            listing.touch(connection, memory_ids, self._runtime.clock())
