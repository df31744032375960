"""Stream the records of a JSON file, in memory bounded by its largest record.

One reader serves arrays, `{"conversations": [...]}`, JSON Lines and concatenated objects. It slides
the standard decoder along the text, because ijson gives no line numbers, cannot go on after a bad
record, and stops at the half emoji (a lone surrogate escape) that cutting a JavaScript string leaves.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from memline.errors import LimitError
from memline.importers.density import overflow

MAX_RECORD_LENGTH = 128 * 1024 * 1024
MAX_RECORD_VALUES = 2_000_000
CHUNK_BYTES = 1024 * 1024

CUT_OFF = "the file is cut off here; download or copy it again"

_DECODE = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_WRAPPER = re.compile(r'"conversations"\s*:\s*\[\s*')
# An error this close to the end of the text may be a token, such as `\ud83d\ude00`, that is not all there.
_LONGEST_TOKEN = 12
_PARTIAL_TOKEN = re.compile(r"[\w.+\\-]*\s*")


@dataclass(frozen=True)
class Place:
    line: int
    array: int = 0  # Which of the file's arrays holds the record, from 1.
    item: int = 0

    def __str__(self) -> str:
        return f"line {self.line}, item {self.item}" if self.array else f"line {self.line}"


@dataclass(frozen=True)
class PlacedValue:
    place: Place
    value: object


@dataclass(frozen=True)
class Broken:
    place: Place
    reason: str


def read_records(stream: IO[bytes], is_turn: Callable[[object], bool]) -> Iterator[PlacedValue | Broken]:
    """Yield each top-level value, or each item if it is an array. The stream need not be seekable.

    `is_turn` tells a ShareGPT chat, whose `conversations` are its turns, from a list of conversations.
    """
    head = stream.read(CHUNK_BYTES)
    if (encoding := json.detect_encoding(head)) not in ("utf-8", "utf-8-sig"):
        yield Broken(Place(1), f"the text is {encoding[:6].upper()}; save it as UTF-8")
        return
    cursor, arrays = _Cursor(stream, head), 0
    if cursor.peek() == "{" and cursor.enter_wrapper(is_turn):
        arrays += 1
        yield from _items(cursor, arrays)
        yield from cursor.leave_wrapper()
    while next_character := cursor.peek():
        if next_character == "[":
            arrays += 1
            cursor.skip(1)
            yield from _items(cursor, arrays)
        else:
            yield cursor.take(Place(cursor.line))


def _items(cursor: "_Cursor", array: int) -> Iterator[PlacedValue | Broken]:
    first_line, count = cursor.line, 0
    while (next_character := cursor.peek()) != "]":
        if not next_character:
            yield Broken(Place(cursor.line), CUT_OFF)
            return
        if next_character == ",":
            cursor.skip(1)
            continue
        count += 1
        yield (record := cursor.take(Place(cursor.line, array, count)))
        # If the array was on one line, then passing over the bad item has left the array too.
        if isinstance(record, Broken) and (
            not cursor.peek() or first_line == record.place.line < cursor.line
        ):
            return
    cursor.skip(1)


def _ran_out(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos <= _LONGEST_TOKEN


class _Cursor:
    """A place in a stream of text, with a window of what follows."""

    def __init__(self, stream: IO[bytes], head: bytes) -> None:
        self._stream = stream
        # Bytes that are not UTF-8 are carried along, so that they fail only the record they are in.
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._text = self._decoder.decode(head)
        self._at = 0
        self._indent = 0
        self.line = 1

    def skip(self, length: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + length)
        self._at += length

    def peek(self) -> str:
        """Pass white space and return the next character, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space is not None
            nearly_out = space.end() + _LONGEST_TOKEN >= len(self._text)
            if not (nearly_out and len(space[0]) < MAX_RECORD_LENGTH and self._read_more()):
                break
        if "\n" in space[0]:
            self._indent = len(space[0].rpartition("\n")[2])
        self.skip(len(space[0]))
        return self._text[self._at : self._at + 1] or (self.peek() if self._read_more() else "")

    def take(self, place: Place) -> PlacedValue | Broken:
        """Read one value. After a bad one, move to the next line that could start a record."""
        while True:
            try:
                if self._holds_too_many_values():
                    raise LimitError(
                        f"one record is limited to {MAX_RECORD_VALUES:,} JSON values; split it into several"
                    )
                value, end = _DECODE(self._text, self._at)
            except json.JSONDecodeError as error:
                if (reason := self._diagnose(error)) is None:
                    continue
            except LimitError as error:
                reason = str(error)
            except RecursionError:
                reason = "the JSON is nested too deeply; an event is limited to 64 levels of nesting"
            except ValueError:
                reason = "a number has too many digits; put it in quotes"
            else:
                return self._accept(place, value, end)
            if not self._resume() and place.array and reason != CUT_OFF:
                reason += " (nothing after it could be read)"
            return Broken(place, reason)

    def enter_wrapper(self, is_turn: Callable[[object], bool]) -> bool:
        """Move inside the array if the object here is `{..., "conversations": [`."""
        if not (key := _WRAPPER.search(self._text, self._at)):
            return False
        # What comes before the key closes with one brace only if the key is at the top level.
        if self._value_of(self._text[self._at : key.start()] + '"":0}', whole=True) is None:
            return False
        if is_turn(self._value_of(self._text[key.end() :], whole=False)):
            return False
        self.skip(len(key[0].rstrip()) + key.start() - self._at)
        return True

    def leave_wrapper(self) -> Iterator[Broken]:
        """Pass whatever follows the array in its object."""
        if self.peek() in (",", "}"):
            self._text, self._at = '{"":0' + self._text[self._at :], 0
            if isinstance(rest := self.take(Place(self.line)), Broken):
                yield rest

    @staticmethod
    def _value_of(text: str, *, whole: bool) -> object:
        try:
            return json.loads(text) if whole else _DECODE(text)[0]
        except (ValueError, RecursionError):
            return None

    def _holds_too_many_values(self) -> bool:
        """The window may reach past this record, so the record must also fail to end before the limit."""
        if len(self._text) - self._at <= MAX_RECORD_VALUES or self._ends_by(self._at + CHUNK_BYTES):
            return False
        end = overflow(self._text, MAX_RECORD_VALUES, self._at)
        return end is not None and not self._ends_by(end)

    def _ends_by(self, end: int) -> bool:
        """A value that is invalid before that point ends there too."""
        text = self._text[self._at : end]
        try:
            _DECODE(text)
        except json.JSONDecodeError as error:
            return not _ran_out(error)
        return True

    def _accept(self, place: Place, value: object, end: int) -> PlacedValue | Broken:
        source = self._text[self._at : end]
        self.skip(len(source))
        try:
            source.encode()
        except UnicodeEncodeError:
            return Broken(place, "the text is not UTF-8; save the file as UTF-8")
        return PlacedValue(place, value)

    def _diagnose(self, error: json.JSONDecodeError) -> str | None:
        """Why the value cannot be read, or None if more text has arrived and it is worth another try."""
        ran_out = _ran_out(error)
        if ran_out and len(self._text) - self._at > MAX_RECORD_LENGTH:
            return f"one record is limited to {MAX_RECORD_LENGTH >> 20} MiB; split it into several"
        if ran_out and self._read_more():
            return None
        at_end = error.msg.startswith("Unterminated") or _PARTIAL_TOKEN.fullmatch(self._text, error.pos)
        if at_end and self._text[self._at] in '{["':
            return CUT_OFF
        line = self.line + self._text.count("\n", self._at, error.pos)
        problem = error.msg.removesuffix(" at")
        return f"not valid JSON ({problem[0].lower()}{problem[1:]} on line {line}); correct or remove it"

    def _resume(self) -> bool:
        """Find the next line that opens a value and is indented no deeper than the bad one."""
        opening = re.compile(rf"\n[ \t]{{0,{self._indent}}}[{{\[]")
        while not (found := opening.search(self._text, self._at)):
            self.skip(max(0, len(self._text) - self._at - self._indent - 1))
            if not self._read_more():
                self.skip(len(self._text) - self._at)
                return False
        self.skip(found.start() - self._at)
        return True

    def _read_more(self) -> bool:
        # Doubling keeps the repeated tries at one long record linear in its length.
        held = len(self._text) - self._at
        data = self._stream.read(max(CHUNK_BYTES, min(held, MAX_RECORD_LENGTH - held)))
        more = self._decoder.decode(data, final=not data)
        if not data and not more:
            return False
        self._text, self._at = self._text[self._at :] + more, 0
        return True
