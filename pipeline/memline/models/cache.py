"""The folder of exported models, shared by every home and process."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO, Literal

from memline.errors import UnavailableError

Kind = Literal["embedder", "classifier"]

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"
FAILURE = "failure.txt"
NO_GRAPH = "does_not_export"
"""In the manifest of a model that runs on sentence-transformers."""
_LAYOUT = 1


def folder_of(cache: Path, kind: Kind, model: str) -> Path:
    readable = re.sub(r"[^\w.-]", "-", Path(model).name)[:80]
    return cache / f"{kind}-{readable}-{hashlib.sha256(model.encode()).hexdigest()[:8]}-v{_LAYOUT}"


def is_ready(folder: Path) -> bool:
    """Whether it holds a whole export. It reads only a few bytes of each file."""
    try:
        if json.loads((folder / MANIFEST).read_bytes()).get(NO_GRAPH):
            return True
        with (folder / TOKENIZER).open("rb") as tokenizer, (folder / GRAPH).open("rb") as graph:
            tokenizer.seek(-1, os.SEEK_END)
            return tokenizer.read() == b"}" and _is_whole(graph)
    except (OSError, ValueError):
        return False


def ensure_exported(cache: Path, kind: Kind, model: str) -> Path:
    """Return the model's folder, exporting it on first use and whenever it is found broken.

    The folder appears whole, by a rename, so a reader never sees half of an export. The lock only
    keeps two processes from doing the same work.
    """
    folder = folder_of(cache, kind, model)
    if is_ready(folder):
        return folder
    from filelock import FileLock

    print(f"memline: preparing {model} (first use only, about a minute)", file=sys.stderr, flush=True)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not is_ready(folder):
                _export(kind, model, folder)
    except OSError as error:
        raise UnavailableError(
            f"{model} could not be saved in {cache} ({error.strerror}); make room, or set MEMLINE_MODEL_CACHE"
        ) from None
    return folder


def _export(kind: Kind, model: str, folder: Path) -> None:
    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    # A child process takes torch's memory and threads with it when it ends. Its progress goes to
    # standard error, because standard output carries results.
    command = [sys.executable, "-P", "-m", "memline.models.export", kind, model, str(draft)]
    code = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2, check=False).returncode
    if code:
        failure = draft / FAILURE
        cause = (failure.exists() and failure.read_text("utf-8")) or f"exit status {code}"
        shutil.rmtree(draft)
        mend = f"check its name, the network, and that there is room in {folder.parent}"
        raise UnavailableError(f"{model} could not be loaded ({cause}); {mend}")
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)


def _is_whole(graph: BinaryIO) -> bool:
    """An ONNX file is a few protobuf fields, numbers or blocks, and the last one ends where the file does."""
    size = os.fstat(graph.fileno()).st_size
    while graph.tell() < size:
        key, value = _varint(graph), _varint(graph)
        if not key:
            return False
        if key & 7 == 2:
            graph.seek(value, os.SEEK_CUR)
    return graph.tell() == size > 0


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 63, 7):
        [byte] = file.read(1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
