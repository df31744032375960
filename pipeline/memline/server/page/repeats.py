"""A double click sends a form twice. The second is given the first one's answer, and does nothing."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from fastapi import Response

from memline.server.page.addresses import go_to

_KEPT_SECONDS = 10


class Repeats:
    def __init__(self) -> None:
        self._answers: dict[bytes, Future[str | None]] = {}
        self._answered_at: dict[bytes, float] = {}

    async def once(self, form: bytes, act: Callable[[], Awaitable[Response]]) -> Response:
        """Only the address that an answer leads to is kept. A form that was refused is simply tried again."""
        self._drop_old()
        key = hashlib.sha256(form).digest()
        if first := self._answers.get(key):
            earlier = await asyncio.shield(asyncio.wrap_future(first))
            return go_to(earlier) if earlier else await act()
        answer = self._answers[key] = Future()
        location = None
        try:
            response = await act()
            location = response.headers.get("location")
            return response
        finally:
            answer.set_result(location)
            self._answered_at[key] = time.monotonic()

    def _drop_old(self) -> None:
        cutoff = time.monotonic() - _KEPT_SECONDS
        for key in [key for key, at in self._answered_at.items() if at < cutoff]:
            del self._answers[key], self._answered_at[key]
