"""Sparing a slow rule the texts that it has seen, as when a growing conversation is published again."""

import hashlib
import secrets
from collections.abc import Callable

MOST_BYTES = 4 * 2**20
_ENTRY_BYTES = 200
_NAME_BYTES = 32
_LOSSLESS = "surrogatepass"


class Memo:
    """A pure function of text, with its recent results.

    Each result is masked with a stream that only its input gives. So nothing readable is kept here,
    and forgetting, which may happen in another process, has no need to reach it.
    """

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule
        self._salt = secrets.token_bytes(16)
        self._results: dict[bytes, bytes] = {}
        self._size = 0

    def __call__(self, text: str) -> str:
        stream = hashlib.shake_128(self._salt + text.encode(errors=_LOSSLESS))
        name = stream.digest(_NAME_BYTES)

        def toggled(data: bytes) -> bytes:
            mask = stream.digest(_NAME_BYTES + len(data))[_NAME_BYTES:]
            return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))

        if (known := self._results.get(name)) is not None:
            return toggled(known).decode(errors=_LOSSLESS)
        result = self._rule(text)
        if len(data := result.encode(errors=_LOSSLESS)) < MOST_BYTES:
            self._size += len(data) + _ENTRY_BYTES
            if self._size > MOST_BYTES:
                self._results, self._size = {}, len(data)
            self._results[name] = toggled(data)
        return result
