"""An exported model gives the same numbers on every processor."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from memline.models.graph import open_session


def test_the_largest_int8_products_are_summed_without_overflow(tmp_path):
    constants = {
        "weights": np.full((64, 16), 127, np.int8),
        "input_zero": np.array(0, np.uint8),
        "weights_zero": np.array(0, np.int8),
    }
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["input", *constants], ["sums"])],
        "largest products",
        [helper.make_tensor_value_info("input", onnx.TensorProto.UINT8, (4, 64))],
        [helper.make_tensor_value_info("sums", onnx.TensorProto.INT32, (4, 16))],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "model.onnx")

    (sums,) = open_session(tmp_path).run(None, {"input": np.full((4, 64), 255, np.uint8)})

    assert np.unique(sums).tolist() == [64 * 255 * 127]
