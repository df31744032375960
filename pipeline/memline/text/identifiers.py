"""Names that people copy and do not paraphrase: tickets, codes, hashes, symbols and files."""

import re

_WORD = re.compile(r"#?[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*")
_IDENTIFIER = re.compile(
    r"""
      \#\d{3,}                                  # an issue
    | [A-Za-z]{2,}[-_]\d{2,} | [A-Z]{2,}-\d     # a ticket
    | (?!(?:19|20)\d\d$)(?!\d+00$)\d{4,}        # a number that is no year, and not a round amount
    | (?!\d+[A-Za-z]{1,4}$)(?=.*\d)(?=.*[A-Za-z]).{5,}  # a code or hash, but no measure such as 250ms
    | \w+_\w+                                   # snake_case
    | [a-z]{3,}[A-Z]\w+ | (?:[A-Z][a-z]+){3,}   # camelCase, and PascalCase of three words
    | [\w-]{3,}(?:\.[\w-]+)*\.[a-z]{2,4}        # a file or host
    """,
    re.VERBOSE,
)
_LONGEST = 80
_MOST = 40


def identifiers(text: str) -> list[str]:
    words = dict.fromkeys(_WORD.findall(text))
    return [word for word in words if len(word) <= _LONGEST and _IDENTIFIER.fullmatch(word)][:_MOST]


def shortened(text: str, length: int) -> str:
    """The start of a long text, and in up to a quarter of the room, the identifiers from the rest of it."""
    if len(text) <= length:
        return text
    room = length // 4
    later = "".join(f" {word}" for word in identifiers(text[length - room - _LONGEST :]))
    later = later if len(later) <= room else later[: room + 1].rpartition(" ")[0]
    return text[: length - len(later)] + later
