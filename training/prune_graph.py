"""Take out of an exported BERT graph the steps that matter only to a padded batch.

Each text runs by itself, so no token is masked and only one dimension ever varies. The exporter cannot
know that, and half its steps work out masks and shapes.
"""

from collections.abc import Sequence

import numpy as np
from onnx import GraphProto, NodeProto, numpy_helper

_ATTENTION = "/attention/self/"


def prune(graph: GraphProto, heads: int, width: int) -> None:
    """Results stay the same to the bit."""
    for name, shape in {"by_head": [1, -1, heads, width // heads], "by_token": [1, -1, width]}.items():
        graph.initializer.append(numpy_helper.from_array(np.array(shape, np.int64), name))
    same: dict[str, str] = {}
    for node in graph.node:
        node.input[:] = [same.get(name, name) for name in node.input]
        match node.name.partition(_ATTENTION)[2]:
            case "Add" | "Reshape_3":  # The mask, and a shape that it has already.
                same[node.output[0]] = node.input[0]
            case "Where_1":  # Zeros for a row that is wholly masked.
                same[node.output[0]] = node.input[2]
            case "Reshape" | "Reshape_1" | "Reshape_2":
                node.input[1] = "by_head"
            case "Reshape_4":
                node.input[1] = "by_token"
    keep_needed(graph, graph.node)


def keep_needed(graph: GraphProto, nodes: Sequence[NodeProto]) -> set[str]:
    """Leave the graph with those nodes that its output needs. Returns the names that they read."""
    needed, kept = {graph.output[0].name}, []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.output):
            needed.update(node.input)
            kept.append(NodeProto.FromString(node.SerializeToString()))
    del graph.node[:]
    graph.node.extend(reversed(kept))
    return needed
