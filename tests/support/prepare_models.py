"""Prepare the models that the tests use, before they start, so that its progress can be seen."""

from concurrent.futures import ThreadPoolExecutor

from memline.backends.local.judge.reader import NLI_MODEL
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.history import RERANKER
from memline.config.settings import load_settings
from memline.models.cache import ensure_exported

MODELS = [
    ("embedder", DEFAULT_EMBEDDING_MODEL),
    ("classifier", NLI_MODEL),
    ("classifier", RERANKER),
    ("embedder", "sentence-transformers/all-MiniLM-L6-v2"),
]

if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda model: ensure_exported(load_settings().model_cache, *model), MODELS))
