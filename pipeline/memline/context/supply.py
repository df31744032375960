"""Supplying a context in time, or none: a reply matters more than its memory."""

import time
from contextlib import suppress

from memline.context.assembly import assemble
from memline.context.budget import FULLEST_REQUEST
from memline.context.deadline import Deadline
from memline.context.request import Request
from memline.context.result import Context
from memline.domain.memory import Memory
from memline.errors import InvalidInputError, MemlineError, NotFoundError
from memline.recall import hits, lookup
from memline.runtime.parts import Runtime
from memline.telemetry import metrics
from memline.text import injected

_SHARE_OF_TIMEOUT_FOR_RECORDING = 1 / 6


def supply(runtime: Runtime, request: Request) -> Context:
    began, limit = time.monotonic(), request.token_limit
    context = _assemble(runtime, request)
    if context.tokens and request.prompt_tokens + context.tokens > FULLEST_REQUEST * limit:
        context = Context(
            skipped=f"the request would fill over {FULLEST_REQUEST:.0%} of its {limit:,} tokens"
        )
    if request.touch:
        _record_use(runtime, context.memory_ids, request.timeout)
    runtime.recorder.observe(metrics.CONTEXT_SECONDS, time.monotonic() - began)
    if context.skipped:
        runtime.recorder.count(metrics.CONTEXTS_SKIPPED)
    elif request.budget:
        runtime.recorder.observe(metrics.TOKEN_SHARE, context.tokens / request.budget)
    return context


def cited(runtime: Runtime, user: str, reply: str, context: Context) -> list[Memory]:
    memories: dict[str, Memory] = {}
    for marker in injected.markers(reply):
        if memory_id := context.markers.get(marker):
            with suppress(NotFoundError):
                memory = lookup.get(runtime, user, memory_id)
                memories[memory.id] = memory
    _record_use(runtime, list(memories), runtime.settings.context_timeout_seconds)
    return list(memories.values())


def _assemble(runtime: Runtime, request: Request) -> Context:
    deadline = Deadline(request.timeout, start_up_seconds=runtime.settings.context_start_up_seconds)
    try:
        return deadline.run(lambda: assemble(runtime, request, deadline))
    except (InvalidInputError, NotFoundError):
        raise
    except TimeoutError:
        return Context(skipped=f"recall took over {request.timeout:g} s; see MEMLINE_CONTEXT_TIMEOUT_SECONDS")
    except MemlineError as error:
        return Context(skipped=f"recall failed: {error}")
    except Exception as error:  # noqa: BLE001 - the reply goes on without memory
        # A library's message may quote the question.
        return Context(skipped=f"recall failed with {type(error).__name__}; `memline recall` shows more")


def _record_use(runtime: Runtime, memory_ids: list[str], timeout: float) -> None:
    if memory_ids:
        with suppress(TimeoutError):
            Deadline(timeout * _SHARE_OF_TIMEOUT_FOR_RECORDING).run(
                lambda: hits.record_use(runtime, memory_ids)
            )
