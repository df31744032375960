"""An offline estimate of Claude's token count, meant to err high."""

import math
from dataclasses import dataclass

_PARTS = 12
_ASCII = range(0x80)
_CJK_LEADS = range(0xE3, 0xF0)


@dataclass(frozen=True, slots=True)
class Scale:
    """What the estimate for each script is multiplied by, once it has been compared with real counts."""

    latin: float = 1.0
    cjk: float = 1.0


UNCALIBRATED = Scale()


def _weight(byte: int) -> int:
    """Twelfths of a token for one byte of UTF-8. A character's first byte tells its script."""
    if byte < 0x80:
        character = chr(byte)
        if character == " ":
            return 2
        if character.isalpha():
            return 4 if character.islower() else 8
        return 12  # Digits, punctuation and line breaks often stand alone.
    if byte < 0xC0:
        return 0  # The rest of a character that is already counted.
    if byte < 0xE0:
        return 12  # Accented Latin, Greek, Cyrillic, Hebrew, Arabic.
    if byte < 0xE3:
        return 24  # Indic scripts, Thai, symbols.
    if byte < 0xF0:
        return 18  # Chinese, Japanese, Korean and their punctuation.
    return 48  # Emoji and rare characters can take a token for each byte.


_WEIGHTS = bytes(map(_weight, range(256)))
_ALL_BUT_ASCII = bytes(byte for byte in range(256) if byte not in _ASCII)
_ALL_BUT_CJK = bytes(byte for byte in range(256) if byte not in _CJK_LEADS)


def estimate_tokens(text: str, scale: Scale = UNCALIBRATED) -> int:
    """A sum over characters, rounded up: parts that fit a budget still fit once they are joined."""
    encoded = text.encode("utf-8", "surrogatepass")
    parts = sum(encoded.translate(_WEIGHTS))
    if scale == UNCALIBRATED:
        return (parts + _PARTS - 1) // _PARTS
    latin = sum(encoded.translate(_WEIGHTS, _ALL_BUT_ASCII))
    cjk = sum(encoded.translate(_WEIGHTS, _ALL_BUT_CJK))
    # Other scripts are not measured, so they can only go up.
    others = (parts - latin - cjk) * max(scale.latin, scale.cjk, 1)
    return math.ceil((latin * scale.latin + cjk * scale.cjk + others) / _PARTS)
