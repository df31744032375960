"""What stands where a secret was."""

import re
from collections.abc import Callable, Iterator

REDACTED = "[redacted]"


def masked(pattern: re.Pattern[str], text: str, is_secret: Callable[[re.Match[str]], object]) -> str:
    """Replace the group `value` of each match that is a secret."""

    def replacement(found: re.Match[str]) -> str:
        if not is_secret(found):
            return found[0]
        return text[found.start() : found.start("value")] + REDACTED + text[found.end("value") : found.end()]

    return pattern.sub(replacement, text)


def removed(original: str, redacted: str) -> Iterator[str]:
    """What each mark in `redacted` took the place of."""
    first, *pieces = redacted.split(REDACTED)
    position = len(first)
    for number, piece in enumerate(pieces, 1):
        end = len(original) - len(piece) if number == len(pieces) else original.find(piece, position + 1)
        if end < 0:
            return
        yield original[position:end]
        position = end + len(piece)
