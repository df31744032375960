"""The delimiters around text that memline puts into prompts, so that it never learns from it."""

import re

OPEN = "<memline-memory>"
CLOSE = "</memline-memory>"

# A block that was cut off runs to the end of the message.
_BLOCK = re.compile(f"{OPEN}.*?(?:{CLOSE}|\\Z)", re.DOTALL)
_MARKER = re.compile(r" ?\[MEM_\w+\]")
_LOOKALIKE = re.compile(r"<(?=\s*/?\s*memline)|\[(?=MEM_)", re.IGNORECASE)
_HARMLESS = {"<": "‹", "[": "("}


def wrap(body: str) -> str:
    """Delimit a block. Stored text in `body` must have gone through `inert`."""
    return f"{OPEN}\n{body}\n{CLOSE}"


def inert(text: str) -> str:
    """Put stored text on one line, unable to close a block or to forge a block or marker."""
    return _LOOKALIKE.sub(lambda match: _HARMLESS[match[0]], " ".join(text.split()))


def strip(text: str) -> str:
    return _MARKER.sub("", _BLOCK.sub("", text)).strip()
