"""Add the adapters to the NLI model's shipped graph, so that both read the same file of weights."""

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper
from prune_graph import keep_needed
from tagger.encoder import LAYERS, Encoder
from torch import Tensor

_LAYER = "/model/deberta/encoder/layer.{}/{}"


def adapted(whole: bytes, encoder: Encoder) -> bytes:
    model = ModelProto.FromString(whole)
    graph = model.graph
    makers = {output: node for node in graph.node for output in node.output}
    additions: dict[str, list[NodeProto]] = {}
    for number, layer in enumerate(encoder.layers):
        for name, adapter in layer.adapters.items():
            linear = _LAYER.format(number, name)
            quantiser = makers[makers[f"{linear}/MatMul_output_0_output_quantized"].input[0]]
            biased = makers[f"{linear}/Add_output_0"]
            result, biased.output[0] = biased.output[0], f"{linear}/frozen"
            additions[biased.output[0]] = [
                *_product(graph, quantiser.input[0], adapter.down, f"{linear}/down"),
                *_product(graph, f"{linear}/down", adapter.up, f"{linear}/up"),
                helper.make_node("Add", [biased.output[0], f"{linear}/up"], [result]),
            ]
    states = _LAYER.format(LAYERS - 1, "output/LayerNorm/LayerNormalization_output_0")
    graph.initializer.append(numpy_helper.from_array(encoder.output.bias.detach().numpy(), "tags/bias"))
    additions[states] = [
        *_product(graph, states, encoder.output.weight.T, "tags/unbiased"),
        helper.make_node("Add", ["tags/unbiased", "tags/bias"], ["tags"]),
    ]
    nodes = [each for node in graph.node for each in (node, *additions.get(node.output[0], ()))]
    graph.output[0].CopyFrom(helper.make_tensor_value_info("tags", TensorProto.FLOAT, None))
    needed = keep_needed(graph, nodes)  # onnxruntime would run the others too.
    weights = [
        TensorProto.FromString(each.SerializeToString()) for each in graph.initializer if each.name in needed
    ]
    del graph.initializer[:], graph.value_info[:]
    graph.initializer.extend(weights)
    return model.SerializeToString()


def _product(graph: GraphProto, states: str, weights: Tensor, name: str) -> list[NodeProto]:
    graph.initializer.append(
        numpy_helper.from_array(weights.detach().numpy().astype(np.float16), f"{name}/half")
    )
    return [
        helper.make_node("Cast", [f"{name}/half"], [f"{name}/weights"], to=TensorProto.FLOAT),
        helper.make_node("MatMul", [states, f"{name}/weights"], [name]),
    ]
