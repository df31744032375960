"""Walk the paths a person gave: files, folders and zips."""

import io
import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TYPE_CHECKING

from memline.domain.events import INSTRUCTIONS_ID
from memline.importers.records import OWN_EXPORT, UNKNOWN_FORMAT, InputFile, unreadable
from memline.importers.results import EMPTY_FILE, EMPTY_FOLDER, SIDE_FILE, Failed, Found, Result, Skipped
from memline.text.clock import UNDATED

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_INFLATION = 200

_HEAD_BYTES = 512
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_UNWALKED = (".git", "node_modules")
# These can hold JSON that looks like a chat and is not the person's: uploads, tool output, resource forks.
_SIDE_FILE = re.compile(
    r"(?:^|/)(?:__MACOSX/|tool-results/|\._|shared_conversations\.json$|file[-_][A-Za-z0-9]{22,})"
)
_EXPORT_FILE = re.compile(r"conversations(?:-\d+)?\.json")
_OTHER_ARCHIVES = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
_DAMAGED_ZIP = "the zip is damaged or cut off; download it again"
_UNPACK = "unpack it and import the folder"
_INFLATES = f"it inflates over {MAX_INFLATION}-fold; if you trust the zip, {_UNPACK}"


def total_bytes(paths: Sequence[Path]) -> int:
    """The size on disk of what `read_paths` will read."""
    return sum(_size(file) for path in paths for file in _walk(path) if isinstance(file, Path))


def read_paths(
    paths: Sequence[Path],
    *,
    default_time: datetime | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Result]:
    """Read every conversation in these files, folders and zips, in a fixed order.

    `default_time` dates conversations that have no time of their own. `on_progress` is given
    numbers of bytes that add up to `total_bytes(paths)`.
    """
    reader = _Reader(default_time, on_progress or (lambda _: None))
    return _current_instructions(result for path in paths for result in reader.read(path))


def _current_instructions(results: Iterable[Result]) -> Iterator[Result]:
    """Of each field of ChatGPT's custom instructions, give only the last wording, from its first use."""
    first: dict[tuple[str | None, str], Found] = {}
    last: dict[str | None, Found] = {}

    def used_at(found: Found) -> datetime:
        return found.conversation.messages[0].at or UNDATED

    for result in results:
        if isinstance(result, Found) and result.conversation.conversation_id == INSTRUCTIONS_ID:
            message = result.conversation.messages[0]
            wording = message.id, message.content
            first[wording] = min(first.get(wording, result), result, key=used_at)
            last[message.id] = max(last.get(message.id, result), result, key=used_at)
        else:
            yield result
    yield from (first[field, found.conversation.messages[0].content] for field, found in last.items())


def _walk(path: Path) -> Iterator[Path | Failed]:
    """The path itself, or the regular files below it in sorted order. Links to folders are not followed."""
    if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises where permission is lacking)
        yield path
        return
    errors: list[OSError] = []
    for parent, folders, names in os.walk(path, onerror=errors.append):
        folders[:] = sorted(set(folders).difference(_UNWALKED))
        for file in (Path(parent, name) for name in sorted(names)):
            try:
                if file.is_file():
                    yield file
            except OSError as error:
                errors.append(error)
    yield from (unreadable(str(error.filename), error) for error in errors)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


class _Meter:
    """Reports a file's bytes exactly once, however much of it is skipped or read twice."""

    def __init__(self, size: int, report: Callable[[int], None]) -> None:
        self.left = size
        self._report = report

    def add(self, count: int) -> None:
        if count := min(count, self.left):
            self.left -= count
            self._report(count)


class _MeteredFile(io.FileIO):
    def __init__(self, path: Path, meter: _Meter) -> None:
        super().__init__(path)
        self._meter = meter

    def readinto(self, buffer: "WriteableBuffer", /) -> int | None:
        count = super().readinto(buffer)
        self._meter.add(count or 0)
        return count


@dataclass(frozen=True)
class _Reader:
    default_time: datetime | None
    on_progress: Callable[[int], None]

    def read(self, path: Path) -> Iterator[Result]:
        """Side files are normal beside chats, but a folder or zip of nothing else is an unknown export."""
        is_empty = only_side_files = True
        for file in _walk(path):
            for result in [file] if isinstance(file, Failed) else self._file(file, path):
                is_empty = False
                only_side_files &= isinstance(result, Skipped) and result.reason == SIDE_FILE
                yield result
        if is_empty:
            yield Skipped(str(path), EMPTY_FOLDER)
        elif only_side_files:
            yield Failed(str(path), UNKNOWN_FORMAT)

    def _file(self, file: Path, given: Path) -> Iterator[Result]:
        where, inside = str(file), file.relative_to(given) if file != given else None
        meter = _Meter(_size(file), self.on_progress)
        try:
            with io.BufferedReader(_MeteredFile(file, meter)) as stream:
                head = stream.peek(_HEAD_BYTES)
                if inside and _SIDE_FILE.search(inside.as_posix()):
                    yield Skipped(where, SIDE_FILE)
                # Office documents are zips too, so in a folder the name has a say.
                elif head.startswith(b"PK") and (not inside or file.suffix.lower() in ("", ".zip")):
                    yield from self._zip(stream, where)
                else:
                    yield from self._document(stream, head, where, file, is_named=not inside)
        except FileNotFoundError:
            yield Failed(where, "no such file or folder; check the path")
        except OSError as error:
            yield unreadable(where, error)
        meter.add(meter.left)

    def _zip(self, stream: IO[bytes], where: str, *, packed_size: int | None = None) -> Iterator[Result]:
        """`packed_size` is what this zip takes up in another, if it is in one."""
        if not stream.seekable():
            yield Failed(where, "a zip cannot be read from a pipe; save it to a file")
            return
        try:
            archive = zipfile.ZipFile(stream)
        except (*_ZIP_ERRORS, NotImplementedError):
            yield Failed(where, _DAMAGED_ZIP)
            return
        with archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            is_inner = packed_size is not None
            if packed_size and sum(member.file_size for member in members) > MAX_INFLATION * packed_size:
                yield Failed(where, _INFLATES)
                return
            for member in sorted(members, key=lambda member: member.filename):
                yield from self._member(archive, member, f"{where}/{member.filename}", is_inner=is_inner)

    def _inner_zip(self, stream: IO[bytes], where: str, packed_size: int) -> Iterator[Result]:
        """It is copied to a file with no name, because each step back in a member inflates it anew."""
        try:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                yield from self._zip(copy, where, packed_size=packed_size)
        except OSError as error:
            yield Failed(where, f"it cannot be copied to the temporary folder ({error.strerror}); {_UNPACK}")

    def _member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, where: str, *, is_inner: bool
    ) -> Iterator[Result]:
        name = PurePosixPath(member.filename.replace("\\", "/"))
        inflates = member.file_size > MAX_INFLATION * member.compress_size
        is_zip = name.suffix.lower() == ".zip"
        if _SIDE_FILE.search(str(name)) or (
            inflates and name.suffix.lower() not in (*_JSON_SUFFIXES, ".zip")
        ):
            yield Skipped(where, SIDE_FILE)
        elif inflates:
            yield Failed(where, _INFLATES)
        elif member.flag_bits & 1:
            yield Failed(where, f"the zip is encrypted; {_UNPACK}")
        elif is_zip and is_inner:
            yield Failed(where, "zips are opened two deep; unpack the outer one and import the folder")
        else:
            try:
                with archive.open(member) as stream:
                    if is_zip:
                        yield from self._inner_zip(stream, where, member.compress_size)
                        return
                    head = stream.read(_HEAD_BYTES)
                    stream.seek(0)
                    yield from self._document(stream, head, where, name, is_named=False)
            except NotImplementedError:
                yield Failed(where, f"the zip's compression method is not supported; {_UNPACK}")
            except _ZIP_ERRORS:
                yield Failed(where, _DAMAGED_ZIP)

    def _document(
        self, stream: IO[bytes], head: bytes, where: str, name: PurePath, *, is_named: bool
    ) -> Iterator[Result]:
        """Content decides the format. The name only decides whether not being a chat is a failure."""
        must_be_chat = is_named or bool(_EXPORT_FILE.fullmatch(name.name))
        must_be_json = name.suffix.lower() in _JSON_SUFFIXES
        if head.startswith(_OTHER_ARCHIVES) and (must_be_chat or set(name.suffixes) & set(_JSON_SUFFIXES)):
            yield Failed(where, "of compressed files only zips are read; unpack it and import what it holds")
            return
        if not must_be_json and not _starts_like_json(head):
            yield Failed(where, UNKNOWN_FORMAT) if must_be_chat else Skipped(where, SIDE_FILE)
            return
        results = InputFile(where, name.name, self.default_time).read(stream)
        opening = next(results)
        if not must_be_chat and _is_side_file(opening, must_be_json=must_be_json):
            following = next(results, None)
            yield from [Skipped(where, SIDE_FILE)] if following is None else [opening, following]
        else:
            yield opening
        yield from results


def _starts_like_json(head: bytes) -> bool:
    """Byte-order marks and NULs are passed over, so that UTF-16 gets as far as its own message."""
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1] in (b"", b"{", b"[")


def _is_side_file(opening: Result, *, must_be_json: bool) -> bool:
    if isinstance(opening, Failed):
        return opening.reason in (UNKNOWN_FORMAT, OWN_EXPORT) or not must_be_json
    return isinstance(opening, Skipped) and opening.reason == EMPTY_FILE and not must_be_json
