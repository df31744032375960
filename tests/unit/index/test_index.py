"""The index's shared scan, against one plain product."""

from datetime import UTC, datetime

import numpy as np
import pytest

from memline.index.arrays import Index
from memline.store.memories.index_rows import IndexRow

SAID = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(("stored", "asked"), [(1, 1), (512, 16), (513, 17), (1300, 40)])
def test_a_shared_scan_gives_each_vector_its_cosine_with_every_row(stored, asked):
    vectors = np.random.default_rng(0).standard_normal((stored + asked, 8), np.float32)
    index = Index()
    index.put(
        [
            IndexRow(str(n), None, "fact", "active", SAID, SAID, None, None, b"", each.tobytes())
            for n, each in enumerate(vectors[:stored])
        ]
    )

    found = list(index.cosines([each.tobytes() for each in vectors[stored:]]))

    np.testing.assert_allclose(found, vectors[stored:] @ vectors[:stored].T, atol=1e-5)
