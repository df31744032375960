"""Preparing a model, and knowing when it is whole."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from memline.config.core import DEFAULT_EMBEDDING_MODEL as MODEL
from memline.config.settings import load_settings
from memline.errors import ConfigError, UnavailableError
from memline.models import cache
from memline.models.shipped import GRAPHS, WEIGHTS, WHOLE, recipe_for
from memline.models.weights import FORMS, Safetensors
from memline.store import users
from memline.store.database import Database

OTHER = "sentence-transformers/all-MiniLM-L6-v2"
FIRST_RELEASE = [-0.021, 0.078, -0.096, -0.001, -0.136, -0.019, -0.036, -0.016]


def linked(model, into):
    whole = cache.ensure_exported(load_settings().model_cache, "embedder", model)
    (folder := into / whole.name).mkdir()
    for file in whole.iterdir():
        (folder / file.name).symlink_to(file)
    return folder


@pytest.mark.parametrize(
    ("model", "name"),
    [(MODEL, WEIGHTS), (MODEL, cache.TOKENIZER), (MODEL, cache.MANIFEST), (OTHER, cache.GRAPH)],
)
@pytest.mark.parametrize("length", [0, 20])
def test_a_model_with_a_file_cut_short_is_not_ready(tmp_path, model, name, length):
    folder = linked(model, tmp_path)
    assert cache.is_ready(folder)
    with (folder / name).open("rb") as file:
        start = file.read(length)
    (folder / name).unlink()
    (folder / name).write_bytes(start)

    assert not cache.is_ready(folder)


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(UnavailableError, match="MEMLINE_MODEL_CACHE"):
        cache.ensure_exported(tmp_path / "file/below", "embedder", MODEL)


def test_weights_that_are_not_the_pinned_ones_are_refused_and_leave_nothing(tmp_path, monkeypatch):
    hub = tmp_path / "hub"
    hub.mkdir()
    shutil.copy(linked(MODEL, tmp_path) / cache.TOKENIZER, hub)
    tensors = {name: np.ones((2, 2), np.float32) for name, _ in recipe_for(MODEL).tensors}
    save_file(tensors, hub / "model.safetensors")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _, file, **__: str(hub / file))

    with pytest.raises(UnavailableError, match="does not hold the weights of revision e8f8c211"):
        cache.ensure_exported(tmp_path / "cache", "embedder", MODEL)
    assert not [each for each in (tmp_path / "cache").iterdir() if each.is_dir()]


def test_another_model_says_which_extra_it_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "find_spec", lambda _: None)

    with pytest.raises(ConfigError, match=r"\[sentence-transformers\]"):
        cache.ensure_exported(tmp_path, "embedder", OTHER)


def test_a_table_is_quantised_as_onnxruntime_does(tmp_path):
    from onnx import TensorProto
    from onnxruntime.quantization.quant_utils import quantize_data

    table = np.random.default_rng(0).normal(0.3, 1, (5000, 8)).astype(np.float32)
    save_file({"table": table}, tmp_path / "file")

    ours = np.concatenate(list(FORMS["table"](Safetensors(tmp_path / "file"), "table")))

    assert np.array_equal(ours, quantize_data(table, TensorProto.UINT8, symmetric=False)[2])


def test_no_shipped_graph_holds_its_weights():
    for folder in GRAPHS.iterdir():
        recipe = recipe_for(folder.name.replace("--", "/"))
        assert recipe.graph_file(WHOLE).stat().st_size < recipe.size / 20


def test_a_vector_is_the_one_that_the_first_release_stored(loaded_embedder):
    [vector] = loaded_embedder.embed(["We chose PostgreSQL for the shop. 我住在上海。"])

    # Processors round differently, and int8 steps magnify that.
    assert vector[:8] == pytest.approx(FIRST_RELEASE, abs=0.01)


def test_a_store_records_the_revision_of_its_model(keyless, home):
    keyless.remember("Our database is PostgreSQL")

    database = Database(None, home)
    with database.read() as connection:
        assert users.model_revision(connection, MODEL) == "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    database.close()


def test_a_store_gets_its_own_revision_where_the_cache_has_another(tmp_path):
    (usual := cache.folder_of(tmp_path, "embedder", OTHER)).mkdir()
    (usual / cache.MANIFEST).write_text(json.dumps({"revision": "a" * 40}))

    assert cache.folder_of(tmp_path, "embedder", OTHER, "a" * 40) == usual
    assert cache.folder_of(tmp_path, "embedder", OTHER, "b" * 40) != usual
