"""What an NLI model makes of two statements: its answer, and the state it answered from.

The answer alone calls "likes Python" and "likes Rust" a contradiction. A layer near the top still
knows what kind of difference it saw, so the heads read that too.
"""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from memline.models.cache import GRAPH, TOKENIZER, ensure_exported
from memline.models.graph import Floats, Graph

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
LABELS = 3
# The tenth layer of twelve: each layer normalises twice.
_NORMALISATION = -5


class PairReader:
    """Loaded at first use, so that a run with nothing to compare never pays for it."""

    def __init__(self, cache: Path, threads: int) -> None:
        self._cache = cache
        self._threads = threads

    def read(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each of one or more pairs, the logits and then the mean state of its tokens."""
        return self._graph.run(pairs)

    @cached_property
    def _graph(self) -> Graph:
        from filelock import FileLock

        exported = ensure_exported(self._cache, "classifier", MODEL)
        folder = Path(f"{exported}-states")
        if not folder.exists():
            with FileLock(f"{folder}.lock"):
                if not folder.exists():
                    _expose_state(exported, folder)
        return Graph(folder, self._threads)


def _expose_state(exported: Path, folder: Path) -> None:
    """Copy the exported model with a wider output. The folder appears whole, by a rename."""
    import onnx
    from onnx.helper import make_node, make_tensor_value_info

    model = onnx.load(exported / GRAPH)
    graph = model.graph
    state = [node.output[0] for node in graph.node if node.op_type == "LayerNormalization"][_NORMALISATION]
    graph.node.append(make_node("ReduceMean", [state], ["mean_state"], axes=[1], keepdims=0))
    graph.node.append(make_node("Concat", [graph.output.pop().name, "mean_state"], ["reading"], axis=1))
    graph.output.append(make_tensor_value_info("reading", onnx.TensorProto.FLOAT, None))
    draft = Path(f"{folder}.draft")
    draft.mkdir(exist_ok=True)
    onnx.save(model, draft / GRAPH)
    shutil.copy(exported / TOKENIZER, draft)
    draft.rename(folder)
