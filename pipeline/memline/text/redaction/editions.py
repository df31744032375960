"""The rules, in the editions in which they were released.

A store knows a message by a hash of its cleaned text, so a released edition never changes: messages that
were forgotten would look new. To catch more, add an edition that holds the last one's rules and new ones.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from memline.text.memo import Memo
from memline.text.redaction.named import bare_url, without_named_values, without_url_passwords
from memline.text.redaction.numbers import without_personal_numbers
from memline.text.redaction.phrases import without_introduced_secrets
from memline.text.redaction.privacy import without_private_passages
from memline.text.redaction.private_keys import without_private_keys
from memline.text.redaction.shapes import without_random_tokens
from memline.text.redaction.urls import without_url_secrets
from memline.text.redaction.vendors import without_vendor_tokens

Rule = Callable[[str], str]

# What a web page, a word processor or a Chinese keyboard puts where the patterns expect ASCII.
_LOOKALIKES = {"\xa0": " ", "\u2009": " ", "\u202f": " ", "\u3000": " ", "＝": "="}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
# UUIDs, numbers, paths and memline's own ids, which are most ids, need no search.
_ORDINARY_ID = re.compile(r"(?:chat-|redacted-)?[\da-f-]+|/[^=:]*")


@dataclass(frozen=True)
class Edition:
    rules: tuple[Rule, ...]
    hide: Rule = str
    """Takes out what the writer marked as private."""
    reads_context: bool = False
    """Whether a message is judged with those around it."""

    @cached_property
    def redact(self) -> Rule:
        return Memo(self._redacted)

    def _redacted(self, text: str) -> str:
        text = self._settled(text)
        plain = plainly_spaced(text)
        return redacted if plain != text and (redacted := self._settled(plain)) != plain else text

    def _settled(self, text: str) -> str:
        # Removing one secret can lay bare the name or the bounds of its neighbour.
        while True:
            before = text
            for rule in self.rules:
                text = rule(text)
            if text == before:
                return text


_FIRST = Edition((without_private_keys, without_url_passwords, without_vendor_tokens, without_named_values))
_SECOND = Edition(
    (
        *_FIRST.rules,
        without_url_secrets,
        without_random_tokens,
        without_introduced_secrets,
        without_personal_numbers,
    ),
    hide=without_private_passages,
    reads_context=True,
)
EDITIONS = (_FIRST, _SECOND)
CURRENT = EDITIONS[-1]


def plainly_spaced(text: str) -> str:
    return _LOOKALIKE.sub(lambda found: _LOOKALIKES[found[0]], text)


def redact(text: str) -> str:
    """Drop private passages and replace each secret with `REDACTED`."""
    return CURRENT.redact(CURRENT.hide(text))


def redact_id(name: str) -> str:
    """A URL loses its password. An id with any other secret becomes a hash, so that two ids stay two."""
    # Ids are often random, and must go on naming the same thing, so later editions do not apply.
    if _ORDINARY_ID.fullmatch(name) or _FIRST.redact(name) == name:
        return name
    bare = bare_url(name)
    if _FIRST.redact(bare) == bare:
        return bare
    return f"redacted-{hashlib.sha256(bare.encode()).hexdigest()[:24]}"
