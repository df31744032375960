"""Opening a graph with onnxruntime, set up for this processor."""

import gzip
import hashlib
import os
import platform
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from memline.errors import ConfigError
from memline.models.cache import GRAPH, manifest_of
from memline.models.shipped import WEIGHTS, WHOLE, recipe_for

# onnxruntime reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def open_session(folder: Path, graph: str | Path = WHOLE) -> Any:
    """`graph` names one of a shipped model's graphs, or is a gzipped one that reads the same weights."""
    manifest = manifest_of(folder)
    if WEIGHTS in manifest and (recipe := recipe_for(manifest["model"])):
        return _shipped(folder, graph if isinstance(graph, Path) else recipe.graph_file(graph))
    if graph != WHOLE:
        raise ConfigError(f"only the default models have inner layers to read, and {folder.name} is not one")
    return _session(folder / GRAPH, _options())


def _shipped(folder: Path, file: Path) -> Any:
    """Optimising a graph is most of the work of opening it, so the result is kept beside the weights."""
    import onnxruntime

    packed, name = file.read_bytes(), f"optimised-{file.name.partition('.')[0]}"
    made_for = f"{onnxruntime.__version__} {platform.machine()} {_has_vnni()}".encode()
    kept = folder / f"{name}.{hashlib.sha256(made_for + packed).hexdigest()[:16]}.onnx"
    # onnxruntime's errors share no class. Whatever is wrong with the copy, the graph itself will do.
    with suppress(Exception):
        options = _options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return _session(kept, options)
    graph, draft = gzip.decompress(packed), folder / f"{name}.{os.urandom(8).hex()}.draft"
    if not os.access(folder, os.W_OK):
        return _session(graph, _options(folder))
    try:
        options = _options(folder)
        options.optimized_model_filepath = str(draft)
        session = _session(graph, options)
    except Exception:  # noqa: BLE001 - the disk may be full, and any other fault comes again
        return _session(graph, _options(folder))
    else:
        with suppress(OSError):
            _put_in_place(draft, kept, outdated=f"{name}.*")
        return session
    finally:
        with suppress(OSError):
            draft.unlink()


def _put_in_place(draft: Path, kept: Path, outdated: str) -> None:
    with draft.open("r+b") as written:
        os.fsync(written.fileno())
    for each in set(kept.parent.glob(outdated)) - {draft}:
        each.unlink(missing_ok=True)
    draft.replace(kept)


def _options(weights_folder: Path | None = None) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not _has_vnni():
        # Or int8 sums overflow on x86, and vectors come out wrong. With VNNI it is slower, for nothing.
        options.add_session_config_entry("session.x64quantprecision", "1")
    if weights_folder:
        # The weights are mapped from their file, so processes share the large embedding table.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(weights_folder)
        )
    return options


def _session(graph: Path | bytes, options: Any) -> Any:
    import onnxruntime

    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=0)


@cache
def _has_vnni() -> bool:
    """Whether the processor is known to sum int8 products in 32 bits. Only Linux says."""
    processors = Path("/proc/cpuinfo")
    return processors.exists() and "_vnni" in processors.read_text("utf-8")
