"""The models whose graphs come with memline, and so need no PyTorch.

`training/make_graphs.py` writes a folder in `graphs/` for each. It holds no weights: its recipe says how
to make them from one revision of the publisher's files.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

GRAPHS = Path(__file__).parent / "graphs"
RECIPE = "recipe.json"
WEIGHTS = "weights.bin"
WHOLE = "whole"
"""The graph that gives a model's own answer. The others give inner layers, from the same weights."""
BULKY = ("vocab", "precompiled_charsmap")
"""The parts of a tokenizer that come from the publisher's file."""


@dataclass(frozen=True, slots=True)
class Recipe:
    model: str
    revision: str
    details: dict[str, Any]
    """For the manifest."""
    size: int
    sha256: str
    tokenizer: dict[str, Any]
    """As transformers builds it, which is not always as the publisher's file has it."""
    tensors: list[tuple[str, str]]

    def graph_file(self, name: str) -> Path:
        return graphs_of(self.model) / f"{name}.onnx.gz"

    def make_weights(self, safetensors: Path, target: Path) -> None:
        from memline.models.weights import Safetensors, write_weights

        source = Safetensors(safetensors)
        if source.tensors.keys() >= {name for name, _ in self.tensors}:
            with target.open("w+b") as file:
                write_weights(source, self.tensors, file)
                file.seek(0)
                if hashlib.file_digest(file, "sha256").hexdigest() == self.sha256:
                    return
        raise ValueError(f"{safetensors} does not hold the weights of revision {self.revision[:8]}")

    def make_tokenizer(self, published: Path, target: Path) -> None:
        bulk: dict[str, Any] = {}

        def collect(part: dict[str, Any]) -> dict[str, Any]:
            # A vocabulary that is itself an object may have a word "vocab". The object around it comes later.
            bulk.update({key: part[key] for key in BULKY if key in part})
            return part

        def fill(part: dict[str, Any]) -> dict[str, Any]:
            return part | {key: bulk[key] for key in BULKY if key in part}

        json.loads(published.read_bytes(), object_hook=collect)
        definition = json.loads(json.dumps(self.tokenizer), object_hook=fill)
        target.write_text(json.dumps(definition, ensure_ascii=False, separators=(",", ":")), "utf-8")


def graphs_of(model: str) -> Path:
    return GRAPHS / model.replace("/", "--")


@cache
def recipe_for(model: str) -> Recipe | None:
    if model not in {folder.name.replace("--", "/") for folder in GRAPHS.iterdir()}:
        return None
    return Recipe(**json.loads((graphs_of(model) / RECIPE).read_bytes()))
