"""The folder of exported models, shared by every home and process."""

import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

from memline.errors import UnavailableError

Kind = Literal["embedder", "classifier"]

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"
FAILURE = "failure.txt"
_LAYOUT = 1


def folder_of(cache: Path, kind: Kind, model: str) -> Path:
    readable = re.sub(r"[^\w.-]", "-", Path(model).name)[:80]
    return cache / f"{kind}-{readable}-{hashlib.sha256(model.encode()).hexdigest()[:8]}-v{_LAYOUT}"


def ensure_exported(cache: Path, kind: Kind, model: str) -> Path:
    """Return the model's folder, exporting it on first use.

    The folder appears whole, by a rename, so a reader never sees half of an export. The lock only
    keeps two processes from doing the same work.
    """
    folder = folder_of(cache, kind, model)
    if folder.exists():
        return folder
    from filelock import FileLock

    print(f"memline: preparing {model} (first use only, about a minute)", file=sys.stderr, flush=True)
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            _export(kind, model, folder)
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
        cause = failure.read_text("utf-8") if failure.exists() else f"exit status {code}"
        shutil.rmtree(draft)
        raise UnavailableError(f"{model} could not be loaded ({cause}); check its name and the network")
    draft.rename(folder)
