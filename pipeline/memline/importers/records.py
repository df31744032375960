"""Read one stream of JSON: recognise its records and turn them into conversations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import IO

from memline.domain.events import Conversation
from memline.errors import InvalidInputError
from memline.importers import formats
from memline.importers.chats import ImportedChat, Skip, to_events
from memline.importers.formats.fields import Json, as_object, first
from memline.importers.json_stream import Broken, Place, PlacedValue, read_records
from memline.importers.owners import by_person
from memline.importers.results import (
    EMPTY_FILE,
    NO_TYPED_MESSAGE,
    UNKNOWN_RECORD,
    Failed,
    Found,
    Result,
    Skipped,
)

UNKNOWN_FORMAT = (
    "unknown format; memline reads ChatGPT, claude.ai and DeepSeek exports, "
    "Claude Code and Codex transcripts, "
    'message arrays, ShareGPT and its own events, so convert it to {"messages": [{"role": …, "content": …}]}'
)

ALL_EMPTY = (
    "none of its chats has a message from the user; if they should, the format is one that memline "
    'does not know, so convert it to {"messages": [{"role": "user", "content": …}]}'
)

OWN_EXPORT = "this is what `memline export` writes; load it with `memline import`"

# A file that has shown no sign of a chat by now is not read to its end.
_MAX_LEADING_UNKNOWN = 1000


def read_events(stream: IO[bytes], name: str) -> Iterator[Found | Failed]:
    """Read native events exactly as they are written. A bad one does not stop the others."""
    is_empty = True
    try:
        for record in read_records(stream, formats.is_turn):
            is_empty = False
            if _opens_an_export(record):
                yield Failed(name, OWN_EXPORT)
                return
            yield _event(record, f"{name}, {record.place}")
    except OSError as error:
        yield unreadable(name, error)
        return
    if is_empty:
        yield Failed(name, 'there are no events in it; an event is an object with a "messages" list')


def _event(record: PlacedValue | Broken, where: str) -> Found | Failed:
    if isinstance(record, Broken):
        return Failed(where, record.reason)
    try:
        return Found(Conversation.parse(record.value), where)
    except InvalidInputError as error:
        is_history = formats.is_turn(record.value) or formats.recognise(record.value)
        if is_history and "messages" not in as_object(record.value):
            return Failed(
                where, f"{error}; for exports, transcripts and bare messages use `memline backfill`"
            )
        return Failed(where, str(error))


def unreadable(where: str, error: OSError) -> Failed:
    return Failed(where, f"cannot be read ({error.strerror or error}); check the path and its permissions")


@dataclass(frozen=True)
class InputFile:
    """One file or zip member, in any format."""

    where: str
    file_name: str
    default_time: datetime | None

    def read(self, stream: IO[bytes]) -> Iterator[Result]:
        records = _gather_turns(read_records(stream, formats.is_turn))
        leading: list[PlacedValue | Broken] = []
        for record in records:
            if _opens_an_export(record):
                yield Failed(self.where, OWN_EXPORT)
                return
            leading.append(record if _format_of(record) else _without_value(record))
            if _format_of(record):
                yield from self._read_records(chain(leading, records))
                return
            if len(leading) == _MAX_LEADING_UNKNOWN:
                break
        if not leading:
            yield Skipped(self.where, EMPTY_FILE)
        elif isinstance(leading[0], Broken):
            yield Failed(self._at(leading[0]), leading[0].reason)
        else:
            yield Failed(self.where, UNKNOWN_FORMAT)

    def _at(self, record: PlacedValue | Broken) -> str:
        return f"{self.where}, {record.place}"

    def _read_records(self, records: Iterator[PlacedValue | Broken]) -> Iterator[Result]:
        """A transcript is often empty. An export in which every chat is empty has been misread."""
        were_empty: set[bool] = set()
        for record in records:
            known = _format_of(record)
            if isinstance(record, Broken):
                yield Failed(self._at(record), record.reason)
            elif known is None:
                yield Skipped(self._at(record), UNKNOWN_RECORD)
            elif isinstance(known, formats.Export):
                for result in self._convert(known.read(as_object(record.value)), self._at(record)):
                    were_empty.add(isinstance(result, Skipped) and result.reason == NO_TYPED_MESSAGE)
                    yield result
            else:
                yield from self._read_transcript(known, chain([record], records))
                return
        if were_empty == {True}:
            yield Failed(self.where, ALL_EMPTY)

    def _read_transcript(
        self, known: formats.TranscriptFormat, records: Iterable[PlacedValue | Broken]
    ) -> Iterator[Result]:
        failures = []

        def readable() -> Iterator[Json]:
            for record in records:
                if isinstance(record, Broken):
                    failures.append(Failed(self._at(record), record.reason))
                elif isinstance(record.value, dict):
                    yield record.value

        yield from self._convert(known.read(readable(), self.file_name), self.where)
        yield from failures

    def _convert(self, chats: Iterable[ImportedChat | Skip], where: str) -> Iterator[Result]:
        try:
            for chat in chats:
                if isinstance(chat, Skip):
                    yield Skipped(where, chat.reason)
                else:
                    yield from to_events(chat, where, self.default_time)
        except InvalidInputError as error:
            yield Failed(where, str(error))


def _opens_an_export(record: PlacedValue | Broken) -> bool:
    return isinstance(record, PlacedValue) and as_object(record.value).get("format") == "memline-export"


def _format_of(record: PlacedValue | Broken) -> formats.Export | formats.TranscriptFormat | None:
    return formats.recognise(record.value) if isinstance(record, PlacedValue) else None


def _without_value(record: PlacedValue | Broken) -> PlacedValue | Broken:
    return PlacedValue(record.place, None) if isinstance(record, PlacedValue) else record


def _gather_turns(records: Iterator[PlacedValue | Broken]) -> Iterator[PlacedValue | Broken]:
    """Make chats of bare messages: one for each array, or each conversation and person they name."""
    gathered: dict[str | None, tuple[Place, list[object]]] = {}
    failures: list[Broken] = []
    array = 0

    def finished() -> Iterator[PlacedValue | Broken]:
        for chat_id, (place, turns) in gathered.items():
            people = by_person(turns, one_chat=chat_id is not None)
            yield from (PlacedValue(Place(place.line), formats.chat_of(theirs, chat_id)) for theirs in people)
        yield from failures
        gathered.clear()
        failures.clear()

    for record in records:
        if isinstance(_format_of(record), formats.TranscriptFormat):
            # Its own reader knows what its messages are.
            yield from chain(finished(), [record], records)
            return
        if record.place.array != array:
            yield from finished()
            array = record.place.array
        if isinstance(record, Broken):
            failures.append(record)
            if not gathered:
                yield from finished()
        elif isinstance(record.value, list) and any(map(formats.is_turn, record.value)):
            yield PlacedValue(record.place, formats.chat_of(record.value))
        elif formats.is_turn(record.value):
            gathered.setdefault(_chat_id(record.value), (record.place, []))[1].append(record.value)
        else:
            yield record
    yield from finished()


def _chat_id(turn: object) -> str | None:
    chat_id = first(as_object(turn), "conversation_id", "session_id", "thread_id", "chat_id")
    return str(chat_id) if isinstance(chat_id, str | int) else None
