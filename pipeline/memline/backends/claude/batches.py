"""Extraction through Message Batches, at half price. The caller keeps the ids and the account."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memline.backends.claude.connection import Connection
from memline.backends.claude.extractor import ExtractionAnswer, extraction_question
from memline.backends.claude.failures import Rejection, error_for, translated, unreadable_response
from memline.backends.claude.reply import Reply
from memline.config.settings import Settings
from memline.domain.extraction import Extraction, Passage
from memline.domain.usage import Usage
from memline.errors import InvalidInputError, LimitError, MemlineError, TransientError

if TYPE_CHECKING:
    from anthropic.types.messages import MessageBatchResult
    from anthropic.types.messages.batch_create_params import Request

MAX_REQUESTS = 100_000
MAX_BYTES = 255_000_000  # The API takes 256 MB, which must also hold what goes around the requests.

_CUSTOM_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@dataclass(frozen=True, slots=True, kw_only=True)
class BatchResult:
    """Either `extraction` or `error`. An answer that was of no use still has its `usage`.

    After a CutOffError or OversizedError, give the passage to the live extractor, which splits it.
    """

    extraction: Extraction | None = None
    error: MemlineError | None = None
    usage: Usage | None = None


class Batches:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connection = Connection(settings)

    def groups(self, passages: Mapping[str, Passage]) -> Iterator[dict[str, Passage]]:
        """Divide passages, in order, so that each group fits one batch."""
        group: dict[str, Passage] = {}
        size = 0
        for custom_id, passage in passages.items():
            needed = _size(self._request(custom_id, passage))
            if group and (len(group) == MAX_REQUESTS or size + needed > MAX_BYTES):
                yield group
                group, size = {}, 0
            group[custom_id] = passage
            size += needed
        if group:
            yield group

    def worst_cost(self, passages: Iterable[Passage]) -> float:
        """The dollars to reserve before these are submitted."""
        return sum(
            extraction_question(passage).worst_cost(self._settings, batch=True) for passage in passages
        )

    def submit(self, passages: Mapping[str, Passage]) -> str:
        """Start one batch and return its id. After a timeout it may have started all the same."""
        if not passages:
            raise InvalidInputError("a batch needs at least one passage")
        if len(passages) > MAX_REQUESTS:
            raise LimitError(f"a batch holds at most {MAX_REQUESTS:,} passages; submit them in groups")
        requests = [self._request(custom_id, passage) for custom_id, passage in passages.items()]
        if sum(map(_size, requests)) > MAX_BYTES:
            raise LimitError(f"a batch holds at most {MAX_BYTES:,} bytes; submit the passages in groups")
        client = self._connection.client()
        with translated(self._settings.claude_model):
            batch = client.messages.batches.create(requests=requests)
        if not isinstance(getattr(batch, "id", None), str):
            raise unreadable_response()
        return batch.id

    def poll(self, batch_id: str, expected: Iterable[str] = ()) -> dict[str, BatchResult] | None:
        """None while the batch runs. Then an outcome for every result and every `expected` id.

        An error that is raised concerns this poll alone: the batch can be polled again.
        """
        batches = self._connection.client().messages.batches
        from anthropic import NotFoundError

        with translated(self._settings.claude_model):
            try:
                batch = batches.retrieve(batch_id)
                if not getattr(batch, "processing_status", None):
                    raise unreadable_response()
                if batch.processing_status != "ended":
                    return None
                lines = batches.results(batch_id) if batch.results_url else ()
                outcomes = {line.custom_id: self._outcome(line.result) for line in lines}
            except NotFoundError:
                outcomes = {}  # Results are kept for 29 days, and only for the workspace that asked.
        missing = BatchResult(error=TransientError("the batch has no result for this passage"))
        return dict.fromkeys(expected, missing) | outcomes

    def _request(self, custom_id: str, passage: Passage) -> "Request":
        if not _CUSTOM_ID.fullmatch(custom_id):
            raise InvalidInputError("an id in a batch must be 1 to 64 ASCII letters, digits, `_` or `-`")
        return {"custom_id": custom_id, "params": extraction_question(passage).request(self._settings)}

    def _outcome(self, result: "MessageBatchResult") -> BatchResult:
        if result.type == "succeeded":
            return self._read(result.message)
        if result.type == "errored":
            error = result.error.error
            code = getattr(getattr(error, "details", None), "error_code", None)
            rejection = Rejection(type=error.type, code=code, message=error.message)
            return BatchResult(error=error_for(rejection, self._settings.claude_model))
        return BatchResult(
            error=TransientError(f"the batch ended before this passage was read ({result.type})")
        )

    def _read(self, message: object) -> BatchResult:
        usage = None
        try:
            reply = Reply.read(message)
            # The model setting may have changed since the batch began.
            priced = reply.model in self._settings.claude_prices
            model = reply.model if priced else self._settings.claude_model
            usage = reply.charge(self._settings, model, "extract", batch=True)
            return BatchResult(extraction=reply.answer(ExtractionAnswer).extraction(), usage=usage)
        except MemlineError as error:
            return BatchResult(error=error, usage=usage)


def _size(request: "Request") -> int:
    """At least its size as sent, since this escapes all that is not ASCII."""
    return len(json.dumps(request)) + 1
