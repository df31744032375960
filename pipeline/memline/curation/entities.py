"""Checking entities, and reading them from CSV or JSON Lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from memline.domain.references import Entity
from memline.errors import InvalidInputError, LimitError, blamed_on
from memline.importers.json_stream import Broken, read_records
from memline.text.names import readable, stored_name
from memline.text.redaction import redact
from memline.text.words import fold

MAX_ENTITIES = 10_000
MAX_DESCRIPTION_CHARACTERS = 1000
MAX_FILE_BYTES = 32 * 1024 * 1024

# By preference, where a file has more than one of them.
_NAME_FIELDS = ("entity", "name", "term", "实体", "名称", "术语")
_DESCRIPTION_FIELDS = ("description", "definition", "描述", "说明", "定义")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_JSON = re.compile(r"\s*(?:\[\s*)?\{")

Pair = tuple[str, str, str]
"""Where it stands, a name and a description."""


def checked_entity(place: str, name: str, description: str) -> Entity:
    with blamed_on(place):
        if len(description) > MAX_DESCRIPTION_CHARACTERS:
            raise LimitError(
                f"a description is limited to {MAX_DESCRIPTION_CHARACTERS:,} characters; "
                "add longer text as a document"
            )
        entity = Entity(stored_name(name), " ".join(redact(readable(description)).split()))
        if not entity.description:
            raise InvalidInputError("the description is empty")
    return entity


def checked_entities(pairs: Iterable[Pair]) -> list[Entity]:
    pairs = list(islice(pairs, MAX_ENTITIES + 1))
    if len(pairs) > MAX_ENTITIES:
        raise too_many()
    return [checked_entity(*pair) for pair in pairs]


def too_many() -> LimitError:
    return LimitError(f"a user is limited to {MAX_ENTITIES:,} entities")


def read_entities(text: str) -> list[Entity]:
    """All of a file's entities, or an error that names the first line that cannot be used."""
    entities = checked_entities(_from_json(text) if _JSON.match(text) else _from_csv(text))
    if not entities:
        raise InvalidInputError("there are no entities below the header")
    return entities


def _fields(names: Iterable[str]) -> tuple[int, int] | None:
    """The places of the name and the description."""
    folded = [fold(name).strip() for name in names]
    name, description = (
        next((folded.index(field) for field in fields if field in folded), None)
        for fields in (_NAME_FIELDS, _DESCRIPTION_FIELDS)
    )
    return None if name is None or description is None else (name, description)


def _from_json(text: str) -> Iterator[Pair]:
    for record in read_records(io.BytesIO(text.encode()), lambda _: False):
        if isinstance(record, Broken):
            raise InvalidInputError(f"{record.place}: {record.reason}")
        if not isinstance(record.value, dict) or not (fields := _fields(record.value)):
            raise InvalidInputError(f'{record.place}: write it like {{"entity": "…", "description": "…"}}')
        name, description = (list(record.value.values())[field] for field in fields)
        if type(name) not in (str, int) or not isinstance(description, str):
            raise InvalidInputError(f"{record.place}: the entity and its description must be strings")
        yield str(record.place), str(name), description


def _from_csv(text: str) -> Iterator[Pair]:
    lines = io.StringIO(text, newline=None).readlines()
    above, delimiter, header, fields = _header(lines)
    width = max(place for place, cell in enumerate(header, 1) if cell.strip())
    rows = csv.reader(lines[above + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"line {above + 2}"
    try:
        for row in rows:
            cells = [cell.strip() for cell in row] + [""] * width
            if any(cells[width:]):
                raise InvalidInputError(
                    f"{place} has more cells than the header; put quotes around text that holds {delimiter!r}"
                )
            if any(cells) and _fields(cells) != fields:
                yield place, cells[fields[0]], cells[fields[1]]
            place = f"line {above + 2 + rows.line_num}"
    except csv.Error as error:
        raise InvalidInputError(f"{place} is not valid CSV ({error}); check its quotes") from None


def _header(lines: list[str]) -> tuple[int, str, list[str], tuple[int, int]]:
    """How many lines stand above it, its delimiter, its cells, and the places of the two that matter."""
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
            )
            if fields := _fields(cells):
                return above, delimiter, cells, fields
    raise InvalidInputError(
        "no header was found; start a CSV file with the line entity,description, "
        "and a JSON Lines file with its first object"
    )
