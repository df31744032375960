"""The folder of prepared models, shared by every home and process."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO, Literal

from memline.errors import ConfigError, UnavailableError
from memline.models.shipped import WEIGHTS, Recipe, recipe_for

Kind = Literal["embedder", "classifier"]

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"
FAILURE = "failure.txt"
NO_GRAPH = "does_not_export"
"""In the manifest of a model that runs on sentence-transformers."""
_EXTRA = ("sentence_transformers", "onnx")
_LAYOUT = 1


def folder_of(cache: Path, kind: Kind, model: str, revision: str | None = None) -> Path:
    """With no `revision`, that of a shipped model's recipe, or else the one that was downloaded first."""
    readable = re.sub(r"[^\w.-]", "-", Path(model).name)[:80]
    if recipe := _recipe(model, revision):
        return cache / f"{kind}-{readable}-{recipe.revision[:8]}-{recipe.sha256[:8]}"
    usual = cache / f"{kind}-{readable}-{hashlib.sha256(model.encode()).hexdigest()[:8]}-v{_LAYOUT}"
    if revision is None or manifest_of(usual).get("revision", revision) == revision:
        return usual
    return Path(f"{usual}-{revision[:8]}")


def manifest_of(folder: Path) -> dict[str, Any]:
    """Empty if there is none that can be read."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError):
        return {}


def is_ready(folder: Path) -> bool:
    """Whether it holds a whole model. It reads only a few bytes of each file."""
    manifest = manifest_of(folder)
    if not manifest or manifest.get(NO_GRAPH):
        return bool(manifest)
    try:
        with (folder / TOKENIZER).open("rb") as tokenizer:
            tokenizer.seek(-1, os.SEEK_END)
            if tokenizer.read() != b"}":
                return False
        if WEIGHTS in manifest:
            return bool((folder / WEIGHTS).stat().st_size == manifest[WEIGHTS])
        with (folder / GRAPH).open("rb") as graph:
            return _is_whole(graph)
    except (OSError, ValueError):
        return False


def ensure_exported(cache: Path, kind: Kind, model: str, revision: str | None = None) -> Path:
    """Return the model's folder, preparing it on first use and whenever it is found broken.

    The folder appears whole, by a rename, so a reader never sees half of a model. The lock only
    keeps two processes from doing the same work.
    """
    folder = folder_of(cache, kind, model, revision)
    if is_ready(folder):
        return folder
    from filelock import FileLock

    if not _recipe(model, revision):
        require_extra(model)
    print(f"memline: preparing {model} (first use only)", file=sys.stderr, flush=True)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not is_ready(folder):
                _prepare(kind, model, revision, folder)
    except OSError as error:
        raise UnavailableError(
            f"{model} could not be saved in {cache} ({error.strerror}); make room, or set MEMLINE_MODEL_CACHE"
        ) from None
    return folder


def require_extra(model: str) -> None:
    if not all(map(find_spec, _EXTRA)):
        raise ConfigError(
            f"{model} is not one of the default models, so it needs sentence-transformers; "
            "install memline with its extra, as in: pip install '.[sentence-transformers]'"
        )


def _recipe(model: str, revision: str | None) -> Recipe | None:
    recipe = recipe_for(model)
    return recipe if recipe and revision in (None, recipe.revision) else None


def _prepare(kind: Kind, model: str, revision: str | None, folder: Path) -> None:
    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        if recipe := _recipe(model, revision):
            _fill(recipe, draft)
        else:
            _export(kind, model, revision, draft)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    except ValueError as cause:
        mend = f"check its name, the network, and that there is room in {folder.parent}"
        raise UnavailableError(f"{model} could not be loaded ({cause}); {mend}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fill(recipe: Recipe, draft: Path) -> None:
    """The publisher's weights are four times the size of ours, so they are not kept."""
    downloads = draft / "downloads"
    recipe.make_tokenizer(_published(recipe, TOKENIZER, downloads), draft / TOKENIZER)
    recipe.make_weights(_published(recipe, "model.safetensors", downloads), draft / WEIGHTS)
    shutil.rmtree(downloads, ignore_errors=True)
    manifest = {"model": recipe.model, "revision": recipe.revision, WEIGHTS: recipe.size, **recipe.details}
    (draft / MANIFEST).write_text(json.dumps(manifest), "utf-8")


def _published(recipe: Recipe, file: str, downloads: Path) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(kept := try_to_load_from_cache(recipe.model, file, revision=recipe.revision), str):
        return Path(kept)
    try:
        return Path(hf_hub_download(recipe.model, file, revision=recipe.revision, local_dir=downloads))
    except Exception as error:  # noqa: BLE001 - the hub, its HTTP client and its Rust downloader share no class
        raise ValueError(str(error).partition("\n")[0] or type(error).__name__) from None


def _export(kind: Kind, model: str, revision: str | None, draft: Path) -> None:
    # A child process takes torch's memory and threads with it when it ends. Its progress goes to
    # standard error, because standard output carries results.
    command = [sys.executable, "-P", "-m", "memline.models.export", kind, model, revision or "", str(draft)]
    if code := subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2, check=False).returncode:
        failure = draft / FAILURE
        raise ValueError((failure.exists() and failure.read_text("utf-8")) or f"exit status {code}")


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
