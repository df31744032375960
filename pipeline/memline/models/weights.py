"""Quantising a publisher's safetensors into the one file of weights that a shipped graph reads.

The arithmetic is that of onnxruntime's `quantize_dynamic`, to the bit, so vectors agree with those of
a full export. It holds a few megabytes at a time.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_ROWS_AT_ONCE = 4096
_ALIGNMENT = 64


class Safetensors:
    """Reads a file's float32 tensors. The library would map it, and hold all of it by the end."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with file.open("rb") as opened:
            self._start = 8 + int.from_bytes(opened.read(8), "little")
            if self._start > file.stat().st_size:
                raise ValueError(f"{file.name} is damaged")
            header = json.loads(opened.read(self._start - 8))
        self.tensors = {name: each for name, each in header.items() if each.get("dtype") == "F32"}

    def rows(self, name: str) -> Iterator[Array]:
        height, *rest = self.tensors[name]["shape"]
        with self._file.open("rb") as opened:
            opened.seek(self._start + self.tensors[name]["data_offsets"][0])
            for first in range(0, height, _ROWS_AT_ONCE):
                shape = (min(_ROWS_AT_ONCE, height - first), *rest)
                yield np.fromfile(opened, "<f4", math.prod(shape)).reshape(shape)

    def whole(self, name: str) -> Array:
        return np.concatenate(list(self.rows(name)))


def _transposed(source: Safetensors, name: str) -> Iterator[Array]:
    yield source.whole(name).T


def _scales(source: Safetensors, name: str) -> Iterator[Array]:
    scales = np.abs(source.whole(name)).max(axis=1).astype(np.float64) / 127
    yield np.where(scales < np.finfo(np.float32).tiny, 1, scales).astype("<f4")


def _matrix(source: Safetensors, name: str) -> Iterator[Array]:
    """A linear layer as int8, with a scale for each output."""
    [scales] = _scales(source, name)
    yield (source.whole(name).T / scales).round().astype(np.int8)


def _table(source: Safetensors, name: str) -> Iterator[Array]:
    """An embedding table as uint8. Its one scale and zero point are in the graph."""
    ends = [0.0, *(float(end) for rows in source.rows(name) for end in (rows.min(), rows.max()))]
    scale = (max(ends) - min(ends)) / 255 or 1
    zero = round(-min(ends) / scale)
    for rows in source.rows(name):
        yield ((rows / np.float32(scale)).round() + zero).clip(0, 255).astype(np.uint8)


FORMS: dict[str, Callable[[Safetensors, str], Iterator[Array]]] = {
    "plain": Safetensors.rows,
    "transposed": _transposed,
    "scales": _scales,
    "matrix": _matrix,
    "table": _table,
}


def write_weights(source: Safetensors, tensors: Iterable[tuple[str, str]], target: BinaryIO) -> list[int]:
    """Write each named tensor in its form, and return where each begins."""
    offsets = []
    for name, form in tensors:
        target.write(bytes(-target.tell() % _ALIGNMENT))
        offsets.append(target.tell())
        target.writelines(part.tobytes() for part in FORMS[form](source, name))
    return offsets
