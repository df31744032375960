"""The complete export: a header, a line for each row, and a closing line that vouches for the rest."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import IO, Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic_core import from_json, to_json

from memline.errors import InvalidInputError, LimitError
from memline.store.transfer import user_rows
from memline.store.transfer.user_rows import Values

FORMAT = "memline-export"
VERSION = 2
_MAX_LINE_MIB = 64
_ROW = ConfigDict(extra="forbid", val_json_bytes="base64", allow_inf_nan=False, cache_strings="keys")


class Header(BaseModel):
    format: Literal["memline-export"] = "memline-export"
    version: int = VERSION
    exported_at: datetime
    embedding_model: str | None


class _Checksum:
    """Over the values and not the bytes, so that line endings, spacing and escapes may change."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._rows = 0

    def add(self, table: str, row: Values) -> None:
        def plain(value: bytes | datetime) -> str:
            return value.hex() if isinstance(value, bytes) else value.astimezone(UTC).isoformat()

        self._hash.update(json.dumps([table, row], sort_keys=True, default=plain).encode())
        self._rows += 1

    @property
    def closing(self) -> dict[str, object]:
        return {"end": FORMAT, "rows": self._rows, "sha256": self._hash.hexdigest()}


def write(out: IO[str], header: Header, rows: Iterable[tuple[str, Values]]) -> int:
    """Returns how many memories were written."""
    checksum, memories = _Checksum(), 0
    out.write(header.model_dump_json() + "\n")
    for table, row in rows:
        checksum.add(table, row)
        memories += table == "memories"
        out.write(to_json({table: row}, bytes_mode="base64").decode() + "\n")
    out.write(to_json(checksum.closing).decode() + "\n")
    return memories


class ArchiveReader:
    """Holds one line at a time. `rows` raises at the end if the file is not whole."""

    def __init__(self, stream: IO[str]) -> None:
        self._lines = _lines(stream)
        self.header = _header(next(self._lines, (0, ""))[1])

    def rows(self) -> Iterator[tuple[str, Values]]:
        models, checksum = _models(), _Checksum()
        for number, line in self._lines:
            try:
                entry = from_json(line, cache_strings="keys")
            except ValueError:
                cause = "is damaged" if next(self._lines, None) else "is incomplete, so the file was cut off"
                raise InvalidInputError(f"line {number:,} {cause}; export it again") from None
            if isinstance(entry, dict) and "end" in entry:
                self._close(entry, checksum)
                return
            if not isinstance(entry, dict) or len(entry) != 1 or not entry.keys() <= models.keys():
                raise InvalidInputError(f"line {number:,} is not a row of an export; export it again")
            [(table, given)] = entry.items()
            row = _row(models[table], given, number)
            checksum.add(table, row)
            yield table, row
        raise InvalidInputError("its closing line is missing, so the file was cut off; export it again")

    def _close(self, closing: object, checksum: _Checksum) -> None:
        if closing != checksum.closing:
            raise InvalidInputError(
                "its rows do not match its checksum, so it was changed after it was written; "
                "export it again, and make changes with `memline edit` and `memline forget`"
            )
        if more := next(self._lines, None):
            raise InvalidInputError(f"line {more[0]:,} comes after its end; import one export at a time")


def _lines(stream: IO[str]) -> Iterator[tuple[int, str]]:
    limit, number = _MAX_LINE_MIB * 2**20, 0
    try:
        while line := stream.readline(limit):
            number += 1
            if len(line) == limit:
                raise LimitError(
                    f"line {number:,} is over {_MAX_LINE_MIB} MiB, so it is not a memline export"
                )
            if line.strip():
                yield number, line
    except UnicodeDecodeError:
        raise InvalidInputError(
            "it is not UTF-8 text, or was cut off; unpack it, or write it with `memline export --output FILE`"
        ) from None


def _header(line: str) -> Header:
    try:
        given = from_json(line, cache_strings="keys")
        if isinstance(given, dict) and given.get("format") == FORMAT:
            if given.get("version") not in range(1, VERSION + 1):
                raise InvalidInputError(
                    f"it is not in version 1 to {VERSION} of the export format; upgrade memline to import it"
                )
            return Header.model_validate(given)
    except InvalidInputError:
        raise
    except ValueError:
        pass
    raise InvalidInputError(
        ("its first line is not the header of a memline export" if line else "it is empty")
        + "; `memline export` writes one as JSON Lines, and `memline backfill` reads chat histories"
    )


def _models() -> dict[str, type[BaseModel]]:
    models: dict[str, type[BaseModel]] = {}
    for name, table in user_rows.tables().items():
        fields: dict[str, Any] = {
            # An export from before a column was added lacks it.
            column: (kind, None if table.c[column].nullable else ...)
            for column, kind in user_rows.column_types(table).items()
        }
        models[name] = create_model(name, __config__=_ROW, **fields)
    return models


def _row(model: type[BaseModel], given: object, number: int) -> Values:
    try:
        row = model.model_validate_json(to_json(given), strict=True)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        field = ".".join([model.__name__, *map(str, problem["loc"])])[:80]
        raise InvalidInputError(f"line {number:,}, {field}: {problem['msg']}; export it again") from None
    return {column: value for column, value in row if column in row.model_fields_set}
