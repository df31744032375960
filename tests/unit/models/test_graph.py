"""An exported model gives the same numbers on every processor."""

import shutil

import numpy as np
import onnx
from onnx import helper, numpy_helper

from memline.config.history import RERANKER
from memline.config.settings import load_settings
from memline.models.cache import MANIFEST, ensure_exported
from memline.models.sessions import open_session
from memline.models.shipped import WEIGHTS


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


def test_the_optimised_copy_gives_the_same_numbers_and_is_made_again_when_damaged(tmp_path):
    def logits():
        ids = np.arange(100, 120)[None]
        return open_session(tmp_path).run(None, {"input_ids": ids, "token_type_ids": ids // 110})[0].tolist()

    for name in (MANIFEST, WEIGHTS):
        shutil.copy(ensure_exported(load_settings().model_cache, "classifier", RERANKER) / name, tmp_path)
    (tmp_path / "optimised-whole.of-another-version.onnx").touch()
    first = logits()
    [kept] = tmp_path.glob("optimised-*")
    made = kept.stat()
    assert (logits(), kept.stat().st_mtime_ns) == (first, made.st_mtime_ns)
    kept.write_bytes(kept.read_bytes()[:-1000])
    assert (logits(), kept.stat().st_size) == (first, made.st_size)
