"""Extraction through Message Batches, at half price. The caller keeps the ids and the account."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memline.backends.claude.failures import batch_error, translated, unreadable_response
from memline.backends.claude.reply import ClaudeReply
from memline.backends.claude.transport import ClaudeTransport
from memline.backends.llm.caller import worst_cost
from memline.backends.llm.extractor import ExtractionAnswer, extraction_question
from memline.config.settings import Settings
from memline.domain.extraction import Extraction, Passage
from memline.domain.usage import Usage
from memline.errors import MemlineError, TransientError

if TYPE_CHECKING:
    from anthropic.types.messages import MessageBatchResult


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
        self._transport = ClaudeTransport(settings)

    def worst_cost(self, passage: Passage) -> float:
        """The dollars to reserve before it is submitted."""
        return worst_cost(self._transport, extraction_question(passage), batch=True) or 0.0

    def submit(self, passages: Mapping[str, Passage]) -> str:
        """Start one batch and return its id. After a timeout it may have started all the same."""
        asked = {name: self._transport.request(extraction_question(each)) for name, each in passages.items()}
        client = self._transport.connection.client()
        with translated(self._settings.claude_model):
            batch = client.messages.batches.create(
                requests=[{"custom_id": name, "params": asked[name]} for name in asked]
            )
        if not isinstance(getattr(batch, "id", None), str):
            raise unreadable_response()
        return batch.id

    def poll(self, batch_id: str) -> dict[str, BatchResult] | None:
        """None while the batch runs. Then an outcome for every result.

        An error that is raised concerns this poll alone: the batch can be polled again.
        """
        batches = self._transport.connection.client().messages.batches
        from anthropic import NotFoundError

        with translated(self._settings.claude_model):
            try:
                batch = batches.retrieve(batch_id)
                if not getattr(batch, "processing_status", None):
                    raise unreadable_response()
                if batch.processing_status != "ended":
                    return None
                lines = batches.results(batch_id) if batch.results_url else ()
                return {line.custom_id: self._outcome(line.result) for line in lines}
            except NotFoundError:
                return {}  # Results are kept for 29 days, and only for the workspace that asked.

    def _outcome(self, result: "MessageBatchResult") -> BatchResult:
        if result.type == "succeeded":
            return self._read(result.message)
        if result.type == "errored":
            error = result.error.error
            code = getattr(getattr(error, "details", None), "error_code", None)
            return BatchResult(
                error=batch_error(error.type, code, error.message, self._settings.claude_model)
            )
        return BatchResult(
            error=TransientError(f"the batch ended before this passage was read ({result.type})")
        )

    def _read(self, message: object) -> BatchResult:
        usage = None
        try:
            reply = ClaudeReply.read(message)
            # The model setting may have changed since the batch began.
            priced = reply.model in self._settings.claude_prices
            model = reply.model if priced else self._settings.claude_model
            usage = reply.charge(self._settings, model, "extract", batch=True)
            answer = reply.completion(usage).answer(ExtractionAnswer)
            return BatchResult(extraction=answer.extraction(), usage=usage)
        except MemlineError as error:
            return BatchResult(error=error, usage=usage)
