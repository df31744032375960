"""Download any model and write it as int8 ONNX, with torch. `cache.py` runs this as a child process."""

import errno
import json
import logging
import os
import shutil
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache

from memline.models.cache import FAILURE, GRAPH, MANIFEST, NO_GRAPH, TOKENIZER
from memline.models.graph import Graph

_SAMPLES = ["We chose PostgreSQL for the shop, because of its row locks.", "我每天早上喝咖啡。", "Tabs"]
_LEAST_AGREEMENT = 0.95
_CLASSIFIER_TOKENS = 192
_LEAST_FREE_BYTES = 16 << 20


class _Embedding(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, token_type_ids: Any) -> Any:
        features = {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        return self.model(features)["sentence_embedding"]


class _Classification(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, token_type_ids: Any) -> Any:
        segments = {"token_type_ids": token_type_ids} if self.model.config.type_vocab_size > 1 else {}
        return self.model(input_ids=input_ids, attention_mask=torch.ones_like(input_ids), **segments).logits


def _write_graph(module: Any, tokenizer: Any, max_tokens: int, folder: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    print("memline: exporting it to ONNX", file=sys.stderr)
    fast = tokenizer.backend_tokenizer
    fast.no_padding()
    fast.enable_truncation(max_tokens)
    fast.save(str(folder / TOKENIZER), pretty=False)
    ids = torch.tensor([fast.encode(_SAMPLES[0]).ids])
    names = ["input_ids", "token_type_ids"]
    full_size = folder / "float.onnx"
    torch.onnx.export(
        module.eval(),
        (ids, torch.zeros_like(ids)),
        str(full_size),
        input_names=names,
        dynamic_axes={name: {1: "tokens"} for name in names},
        opset_version=17,
        dynamo=False,
    )
    print("memline: quantising it to int8", file=sys.stderr)
    quantize_dynamic(full_size, folder / GRAPH, per_channel=True)
    full_size.unlink()


def export_embedder(name: str, revision: str | None, folder: Path) -> dict[str, Any]:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, revision=revision, device="cpu")
    expected = model.encode(_SAMPLES, normalize_embeddings=True)
    try:
        _write_graph(_Embedding(model), model.tokenizer, model.max_seq_length, folder)
        actual = Graph(folder, threads=1).run(_SAMPLES)
        agreement = ((actual * expected).sum(axis=1) / np.linalg.norm(actual, axis=1)).min()
    except Exception as error:  # noqa: BLE001 - a model can fail to trace in any way, and still runs on torch
        _raise_if_the_machine_is_at_fault(error, folder)
        agreement = 0
    if not agreement >= _LEAST_AGREEMENT:
        print(f"memline: {name} does not export, so it will run on sentence-transformers", file=sys.stderr)
        for leftover in folder.iterdir():
            leftover.unlink()
        return {NO_GRAPH: True}
    return {}


def _raise_if_the_machine_is_at_fault(error: Exception, folder: Path) -> None:
    """That a model does not export is cached for good, so a passing shortage must not be taken for it."""
    if isinstance(error, OSError | MemoryError):
        raise error
    # Libraries in Rust and C++ report a failed write as a plain exception.
    if "(os error" in str(error):
        raise OSError(str(error))
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def export_classifier(name: str, revision: str | None, folder: Path) -> dict[str, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(name, revision=revision, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    _write_graph(_Classification(model), tokenizer, _CLASSIFIER_TOKENS, folder)
    return {"labels": [label.lower() for _, label in sorted(model.config.id2label.items())]}


EXPORTERS = {"embedder": export_embedder, "classifier": export_classifier}


def _downloaded_revision(name: str) -> str | None:
    """None for a model in a folder."""
    file = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    return Path(file).parent.name if isinstance(file, str) else None


def main(kind: str, name: str, revision: str | None, folder: Path) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        details = EXPORTERS[kind](name, revision, folder)
        details["revision"] = revision or _downloaded_revision(name)
        (folder / MANIFEST).write_text(json.dumps({"model": name, **details}), "utf-8")
    except (OSError, ValueError) as error:
        for leftover in folder.iterdir():  # On a full disk, this makes room for the reason.
            leftover.unlink()
        (folder / FAILURE).write_text(str(error).partition("\n")[0], "utf-8", "replace")
        sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3] or None, Path(sys.argv[4]))
