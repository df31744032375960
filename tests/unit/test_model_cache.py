"""Only a whole export counts as ready."""

import shutil
import subprocess
from pathlib import Path

import pytest

from memline.config.core import DEFAULT_EMBEDDING_MODEL as MODEL
from memline.config.settings import load_settings
from memline.errors import UnavailableError
from memline.models import cache

FILES = (cache.GRAPH, cache.TOKENIZER, cache.MANIFEST)


def link_whole_export(folder):
    whole = cache.folder_of(load_settings().model_cache, "embedder", MODEL)
    for name in FILES:
        (folder / name).symlink_to(whole / name)


@pytest.fixture
def folder(tmp_path):
    cache.ensure_exported(load_settings().model_cache, "embedder", MODEL)
    (made := cache.folder_of(tmp_path, "embedder", MODEL)).mkdir()
    link_whole_export(made)
    return made


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("length", [0, 20])
def test_an_export_with_a_file_cut_short_is_not_ready(folder, name, length):
    with (folder / name).open("rb") as file:
        start = file.read(length)
    (folder / name).unlink()
    (folder / name).write_bytes(start)

    assert not cache.is_ready(folder)


def test_an_export_that_kept_only_its_manifest_is_made_again(folder, monkeypatch):
    def export(command, **_):
        link_whole_export(Path(command[-1]))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", export)
    (folder / cache.GRAPH).unlink()
    (folder / cache.TOKENIZER).unlink()

    assert (cache.ensure_exported(folder.parent, "embedder", MODEL) / cache.GRAPH).exists()


def test_a_cache_that_cannot_be_written_is_named(folder):
    shutil.rmtree(folder)
    folder.touch()

    with pytest.raises(UnavailableError, match="MEMLINE_MODEL_CACHE"):
        cache.ensure_exported(folder / "below", "embedder", MODEL)
