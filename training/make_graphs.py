"""Write the graphs that come with memline, so that its default models need no PyTorch.

    python -m training.make_graphs [MODEL ...]

Each model is exported in full. Its weights are then taken out of the graph, and each is matched, byte
for byte, with a form of one of the publisher's tensors. To add a model, add it to `MODELS`.
"""

import gzip
import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import onnx
from huggingface_hub import hf_hub_download
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

from memline.models.cache import GRAPH, TOKENIZER, Kind
from memline.models.export import EXPORTERS
from memline.models.shipped import BULKY, RECIPE, WEIGHTS, WHOLE, Recipe, graphs_of
from memline.models.weights import FORMS, Array, Safetensors, write_weights
from training.prune_graph import prune

Edit = Callable[[GraphProto], str]
"""Changes a graph, and names its new output."""

_MOST_KEPT_VALUES = 4


def _end_of_layer(graph: GraphProto, layer: int, layers: int = 12) -> int:
    """Each layer normalises twice, the second time as its last step."""
    steps = [index for index, node in enumerate(graph.node) if node.op_type == "LayerNormalization"]
    return steps[-1 - 2 * (layers - layer)]


def token_states(graph: GraphProto, layer: int) -> str:
    """onnxruntime runs every node whichever output is asked for, so the later layers are cut off."""
    del graph.node[_end_of_layer(graph, layer) + 1 :]
    return graph.node[-1].output[0]


def logits_and_mean_state(graph: GraphProto, layer: int) -> str:
    state = graph.node[_end_of_layer(graph, layer)].output[0]
    graph.node.append(helper.make_node("ReduceMean", [state], ["mean_state"], axes=[1], keepdims=0))
    graph.node.append(helper.make_node("Concat", [graph.output[0].name, "mean_state"], ["inference"], axis=1))
    return "inference"


class Model(NamedTuple):
    kind: Kind
    revision: str
    inner_graphs: dict[str, Edit]


MODELS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Model(
        "embedder", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", {"layer6": partial(token_states, layer=6)}
    ),
    "cross-encoder/nli-deberta-v3-xsmall": Model(
        "classifier",
        "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        {"layer10": partial(logits_and_mean_state, layer=10)},
    ),
    "cross-encoder/ms-marco-MiniLM-L6-v2": Model(
        "classifier", "233902d25c440f23af6f7d6e94d2946bac0bee0a", {}
    ),
}


def _digest(parts: Iterable[Array]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes())
    return digest.digest()


def _origins(graph: GraphProto, source: Safetensors) -> dict[str, tuple[str, str]]:
    """The publisher's tensor, and its form, for each weight. Zero points and single scales stay behind."""
    known: dict[bytes, tuple[str, str]] = {}
    for name, tensor in source.tensors.items():
        for form in FORMS if len(tensor["shape"]) == 2 else ["plain"]:
            known.setdefault(_digest(FORMS[form](source, name)), (name, form))
    weights = ((each.name, numpy_helper.to_array(each)) for each in graph.initializer)
    return {
        name: known[_digest([values])]
        for name, values in weights
        if values.size > _MOST_KEPT_VALUES and values.any()
    }


def _point_at_file(graph: GraphProto, offsets: dict[str, int]) -> None:
    for weight in graph.initializer:
        if weight.name in offsets:
            length = numpy_helper.to_array(weight).nbytes
            weight.CopyFrom(TensorProto(name=weight.name, dims=weight.dims, data_type=weight.data_type))
            weight.data_location = TensorProto.EXTERNAL
            for key, value in {"location": WEIGHTS, "offset": offsets[weight.name], "length": length}.items():
                weight.external_data.add(key=key, value=str(value))


def _edited(whole: ModelProto, edit: Edit) -> ModelProto:
    model = ModelProto.FromString(whole.SerializeToString())
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info(edit(model.graph), TensorProto.FLOAT, None))
    return model


def _without_bulk(part: dict[str, Any]) -> dict[str, Any]:
    return part | {key: None for key in BULKY if key in part}


def make(name: str, model: Model, scratch: Path) -> None:
    details = EXPORTERS[model.kind](name, model.revision, scratch)
    whole = onnx.load(scratch / GRAPH)
    source = Safetensors(Path(hf_hub_download(name, "model.safetensors", revision=model.revision)))
    origins = _origins(whole.graph, source)
    with (scratch / WEIGHTS).open("wb") as file:
        offsets = write_weights(source, origins.values(), file)
    _point_at_file(whole.graph, dict(zip(origins, offsets, strict=True)))
    config = json.loads(Path(hf_hub_download(name, "config.json", revision=model.revision)).read_bytes())
    if config["model_type"] == "bert":
        prune(whole.graph, config["num_attention_heads"], config["hidden_size"])

    weights, tokenizer = (scratch / WEIGHTS).read_bytes(), (scratch / TOKENIZER).read_bytes()
    recipe = Recipe(
        model=name,
        revision=model.revision,
        details=details,
        size=len(weights),
        sha256=hashlib.sha256(weights).hexdigest(),
        tokenizer=json.loads(tokenizer, object_hook=_without_bulk),
        tensors=list(origins.values()),
    )
    recipe.make_tokenizer(
        Path(hf_hub_download(name, TOKENIZER, revision=model.revision)), scratch / TOKENIZER
    )
    if json.loads((scratch / TOKENIZER).read_bytes()) != json.loads(tokenizer):
        sys.exit(f"The publisher's tokenizer.json for {name} does not have the vocabulary that it runs with.")

    folder = graphs_of(name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / RECIPE).write_text(json.dumps(asdict(recipe)) + "\n", "utf-8")
    graphs = {WHOLE: whole} | {each: _edited(whole, edit) for each, edit in model.inner_graphs.items()}
    for each, graph in graphs.items():
        (folder / f"{each}.onnx.gz").write_bytes(gzip.compress(graph.SerializeToString(), mtime=0))


if __name__ == "__main__":
    for chosen in sys.argv[1:] or MODELS:
        with tempfile.TemporaryDirectory() as temporary:
            make(chosen, MODELS[chosen], Path(temporary))
