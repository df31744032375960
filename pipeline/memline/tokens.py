"""An offline estimate of Claude's token count, meant to err high."""

_PARTS = 12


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


def estimate_tokens(text: str) -> int:
    """A sum over characters, rounded up: parts that fit a budget still fit once they are joined."""
    parts = sum(text.encode("utf-8", "surrogatepass").translate(_WEIGHTS))
    return (parts + _PARTS - 1) // _PARTS
