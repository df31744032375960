"""Changing a JSON or TOML file that belongs to someone else."""

import copy
import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memline.config.files import replace_file
from memline.errors import InvalidInputError

Json = dict[str, Any]


class ShapeError(Exception):
    """A file has something unexpected where memline's entry belongs."""


@dataclass(frozen=True, slots=True)
class Alteration:
    file: Path
    subject: str
    change: Callable[[Json], None]

    def is_needed(self) -> bool:
        """It raises what `make` would, so that several files can be checked before any is changed."""
        return self._rewritten() is not None

    def make(self) -> bool:
        """The file is read afresh, since its assistant may be running. False if it needs no change."""
        if (text := self._rewritten()) is None:
            return False
        # The file behind a link is replaced, so that a link into someone's dotfiles stays a link.
        target = self.file.resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(target, text.encode(errors="backslashreplace"), durable=True)
        except OSError as error:
            raise InvalidInputError(f"{self.file} cannot be written: {error.strerror}") from None
        return True

    def _rewritten(self) -> str | None:
        """In the file's own layout and line endings."""
        file, text = self.file, _text(self.file)
        before = _parse(file, text)
        try:
            self.change(after := copy.deepcopy(before))
        except ShapeError as error:
            _refuse(file, f"has {error}; correct or remove it")
        if after == before:
            return None
        if file.exists() and not (os.access(file, os.W_OK) and file.stat().st_mode & 0o222):
            _refuse(file, "is read-only; make it writable")
        plain = text.replace("\r\n", "\n")
        written = self._as_toml(plain, after) if file.suffix == ".toml" else _as_json(plain, after)
        ending = plain[len(plain.rstrip("\n")) :] if plain.strip() else "\n"
        written = written.strip() and written.rstrip("\n") + ending
        return written.replace("\n", "\r\n") if "\r\n" in text else written

    def _as_toml(self, text: str, wanted: Json) -> str:
        """With its comments. A second parser checks that nothing else has moved."""
        try:
            self.change(document := tomlkit.parse(text))
            is_faithful = tomllib.loads(written := tomlkit.dumps(document)) == wanted
        except (ValueError, TOMLKitError):
            is_faithful = False
        if not is_faithful:
            _refuse(self.file, "is laid out in a way that memline cannot edit safely")
        return written


def read(file: Path) -> Json:
    return _parse(file, _text(file))


def _as_json(text: str, wanted: Json) -> str:
    indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    return json.dumps(wanted, indent=indent[0] if indent else 2, ensure_ascii=False)


def _text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        _refuse(file, f"cannot be read: {error.strerror}")
    except UnicodeDecodeError:
        _refuse(file, "is not UTF-8; save it as UTF-8")


def _parse(file: Path, text: str) -> Json:
    try:
        return tomllib.loads(text) if file.suffix == ".toml" else _parse_json(file, text)
    except tomllib.TOMLDecodeError as error:
        _refuse(file, f"is not valid TOML ({error}); correct it")


def _parse_json(file: Path, text: str) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(fields := dict(pairs)) < len(pairs):
            names = [name for name, _ in pairs]
            _refuse(file, f"has the key {max(names, key=names.count)!r} twice in one object; keep one")
        return fields

    try:
        settings = json.loads(text, object_pairs_hook=unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        _refuse(
            file,
            f"is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}); "
            "correct it, and note that JSON allows no comments or trailing commas",
        )
    except RecursionError:
        _refuse(file, "is nested too deeply to be a settings file")
    if not isinstance(settings, dict):
        _refuse(file, "must hold one JSON object")
    return settings


def _refuse(file: Path, problem: str) -> NoReturn:
    raise InvalidInputError(f"nothing was changed, because {file} {problem}") from None
