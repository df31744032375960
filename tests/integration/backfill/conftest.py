import itertools

import pytest

from tests.support.exports import json_lines, write


@pytest.fixture
def history(tmp_path):
    """Writes events to a new file."""
    numbers = itertools.count()
    return lambda *events: write(tmp_path / f"history-{next(numbers)}.jsonl", json_lines(*events))
