"""Loading a model takes a second or two, so a test process loads each of the prepared ones once."""

from contextlib import contextmanager
from functools import cache

import pytest

from memline.models import graph


@contextmanager
def loaded_once(model_cache):
    """Models in any other folder, such as one that a test breaks, are loaded each time."""

    def keeping(load):
        kept = cache(load)
        return lambda path, *rest: (kept if path.is_relative_to(model_cache) else load)(path, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graph, "open_session", keeping(graph.open_session))
        patch.setattr(graph, "shared_vocabulary", keeping(graph.shared_vocabulary))
        yield
