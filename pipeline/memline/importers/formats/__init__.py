"""The formats, in the order they are tried. A new one is a module here and a line in one of the lists."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from memline.importers.chats import ImportedChat, Skip
from memline.importers.formats import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    deepseek,
    messages,
    native,
    sharegpt,
)
from memline.importers.formats.fields import Json


@dataclass(frozen=True)
class Export:
    """Each record is a whole conversation. `read` may raise InvalidInputError."""

    recognises: Callable[[Json], bool]
    read: Callable[[Json], Iterable[ImportedChat | Skip]]


@dataclass(frozen=True)
class TranscriptFormat:
    """The file is one log. `read` gets every record from the first recognised one on, and the file's name."""

    recognises: Callable[[Json], bool]
    read: Callable[[Iterable[Json], str], Iterable[ImportedChat | Skip]]


EXPORTS = (
    Export(deepseek.recognises, deepseek.read),
    Export(chatgpt.recognises, chatgpt.read),
    Export(claude_ai.recognises, claude_ai.read),
    Export(sharegpt.recognises, sharegpt.read),
    Export(native.recognises, native.read),
    Export(messages.recognises, messages.read),
)
TRANSCRIPTS = (
    TranscriptFormat(claude_code.recognises, claude_code.read),
    TranscriptFormat(codex.recognises, codex.read),
)


def recognise(record: object) -> Export | TranscriptFormat | None:
    if not isinstance(record, dict):
        return None
    formats: tuple[Export | TranscriptFormat, ...] = (*EXPORTS, *TRANSCRIPTS)
    return next((known for known in formats if known.recognises(record)), None)


def is_turn(record: object) -> bool:
    return isinstance(record, dict) and (messages.is_turn(record) or sharegpt.is_turn(record))


def chat_of(turns: list[object], chat_id: object = None) -> Json:
    """Put turns that stand on their own in a file into a record that an export format reads."""
    is_sharegpt = isinstance(turns[0], dict) and sharegpt.is_turn(turns[0])
    return {"id": chat_id, "conversations" if is_sharegpt else "messages": turns}
