"""What the two models see on the way to their answers.

The NLI model's answer calls "likes Python" and "likes Rust" a contradiction, and a sentence vector
blurs which word changed. Their inner layers still hold both things, so the judge reads those.
"""

import shutil
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from weakref import WeakSet

from memline.errors import UnavailableError
from memline.models.cache import GRAPH, TOKENIZER, ensure_exported
from memline.models.graph import Floats, Graph

if TYPE_CHECKING:
    from onnx import GraphProto

NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
LABELS = 3
_LAYERS = 12
_NLI_LAYER = 10
_TOKEN_LAYER = 6
_RECENT_TEXTS = 1024


class Reader(Protocol):
    def tokens(self, text: str) -> Floats:
        """The embedding model's state for each token."""

    def inferences(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each of one or more pairs, the NLI logits and then the mean state of its tokens."""


class PairReader:
    """Each model is loaded at first use, so that a run with nothing to compare never pays for it."""

    def __init__(self, embedding_model: str, cache: Path, threads: int) -> None:
        self._embedding_model = embedding_model
        self._cache = cache
        self._threads = threads
        self._recent = lru_cache(_RECENT_TEXTS)(lambda text: self._encoder.run([text])[0])
        _readers.add(self)

    def tokens(self, text: str) -> Floats:
        states: Floats = self._recent(text)
        # The first and last tokens are markers, and all that an empty text has.
        return states[1:-1] if len(states) > 2 else states

    def inferences(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._nli.run(pairs)

    @cached_property
    def _encoder(self) -> Graph:
        exported = ensure_exported(self._cache, "embedder", self._embedding_model)
        return Graph(_variant(exported, f"layer{_TOKEN_LAYER}", _stop_at_token_layer), self._threads)

    @cached_property
    def _nli(self) -> Graph:
        exported = ensure_exported(self._cache, "classifier", NLI_MODEL)
        return Graph(_variant(exported, f"layer{_NLI_LAYER}", _append_mean_state), self._threads)


_readers: WeakSet[PairReader] = WeakSet()


def drop_recent() -> None:
    for reader in list(_readers):
        reader._recent.cache_clear()  # noqa: SLF001


def _variant(exported: Path, name: str, edit: Callable[["GraphProto"], str]) -> Path:
    """A cached copy of a model with the output that `edit` names. It appears whole, by a rename."""
    folder = Path(f"{exported}-{name}")
    if folder.exists():
        return folder
    if not (exported / GRAPH).exists():
        raise UnavailableError(f"the keyless judge needs an ONNX export; delete {exported} and try again")
    import onnx
    from filelock import FileLock

    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            model = onnx.load(exported / GRAPH)
            output = onnx.helper.make_tensor_value_info(edit(model.graph), onnx.TensorProto.FLOAT, None)
            model.graph.output[0].CopyFrom(output)
            draft = Path(f"{folder}.draft")
            draft.mkdir(exist_ok=True)
            onnx.save(model, draft / GRAPH)
            shutil.copy(exported / TOKENIZER, draft)
            draft.rename(folder)
    return folder


def _end_of_layer(graph: "GraphProto", layer: int) -> int:
    """Each layer normalises twice, the second time as its last step."""
    steps = [index for index, node in enumerate(graph.node) if node.op_type == "LayerNormalization"]
    return steps[-1 - 2 * (_LAYERS - layer)]


def _stop_at_token_layer(graph: "GraphProto") -> str:
    del graph.node[_end_of_layer(graph, _TOKEN_LAYER) + 1 :]
    return str(graph.node[-1].output[0])


def _append_mean_state(graph: "GraphProto") -> str:
    from onnx.helper import make_node

    state = graph.node[_end_of_layer(graph, _NLI_LAYER)].output[0]
    graph.node.append(make_node("ReduceMean", [state], ["mean_state"], axes=[1], keepdims=0))
    graph.node.append(make_node("Concat", [graph.output[0].name, "mean_state"], ["inference"], axis=1))
    return "inference"
