"""The delimiters around text that memline puts into prompts, so that it never learns from it."""

import re

OPEN = "<memline-memory>"
CLOSE = "</memline-memory>"

# A block that was cut off runs to the end of the message.
_BLOCK = re.compile(f"{OPEN}.*?(?:{CLOSE}|\\Z)", re.DOTALL)
# A model that cites several memories may put them in one pair of brackets.
_CITATION = re.compile(r" ?[\[【]MEM_\w+(?:[,;，、 ]+MEM_\w+)*[\]】]")
_MARKER = re.compile(r"MEM_\w+")
# Claude Code puts a hook's text in a `system-reminder`, and removing that must take the whole block.
_LOOKALIKE = re.compile(r"<(?=\s*/?\s*(?:memline|system-reminder))|[\[【](?=MEM_)", re.IGNORECASE)
_HARMLESS = {"<": "‹", "[": "(", "【": "("}


def wrap(body: str) -> str:
    """Delimit a block. Stored text in `body` must have gone through `inert`."""
    return f"{OPEN}\n{body}\n{CLOSE}"


def inert(text: str) -> str:
    """Put stored text on one line, unable to close a block or to forge a block or marker."""
    return _LOOKALIKE.sub(lambda match: _HARMLESS[match[0]], " ".join(text.split()))


def strip(text: str) -> str:
    return _CITATION.sub("", _BLOCK.sub("", text)).strip()


def blocks(text: str) -> list[str]:
    return _BLOCK.findall(text)


def markers(reply: str) -> list[str]:
    """Those that a reply cites, once each and without brackets."""
    return list(dict.fromkeys(_MARKER.findall(" ".join(_CITATION.findall(reply)))))
