"""One metered call to Claude."""

import time

from memline.backends.claude.connection import Connection
from memline.backends.claude.failures import TimedOutError, translated
from memline.backends.claude.question import Question
from memline.backends.claude.reply import Answer, Reply
from memline.config.settings import Settings
from memline.domain.usage import Meter


class Caller:
    def __init__(self, settings: Settings, meter: Meter) -> None:
        self._settings = settings
        self._meter = meter
        self._connection = Connection(settings)

    def ask(self, question: Question, shape: type[Answer]) -> Answer:
        """An answer that turns out useless is still paid for, so it is settled before it is read."""
        client = self._connection.client()
        model = question.model(self._settings)
        reservation = self._meter.reserve(question.worst_cost(self._settings))
        usage, cost_known = None, True
        try:
            started = time.monotonic()
            with translated(model):
                # `Reply` checks the message itself, and the SDK's own objects are a third of a call's CPU.
                message = client.messages.with_raw_response.create(**question.request(self._settings)).json()
            reply = Reply.read(message)
            usage = reply.charge(self._settings, model, question.purpose, seconds=time.monotonic() - started)
        except TimedOutError:
            cost_known = False  # Its reservation stays counted, so that a cap stays hard.
            raise
        finally:
            if cost_known:
                self._meter.settle(reservation, usage)
        return reply.answer(shape)
