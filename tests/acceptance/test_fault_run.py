"""The short version of `python -m benchmarks.faults`."""

import pytest

from benchmarks.fault_history import History
from benchmarks.faults import SHORT, disturbed, shortcomings, undisturbed

HISTORY = History(events=200, users=5, seed=7)
ON_EITHER_DATABASE = {
    *("worker killed with a lease", "worker frozen for 4 s with a lock", "Redis killed", "Redis flushed"),
    *("429", "529", "504", "garbage"),
}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return undisturbed(HISTORY, tmp_path_factory.mktemp("undisturbed"))


def test_faults_in_workers_redis_the_store_and_claude_change_nothing(database, reference, request, tmp_path):
    postgres = request.getfixturevalue("postgres") if database == "postgresql" else None

    report = disturbed(HISTORY, SHORT, tmp_path, postgres=postgres, workers=2, seconds=300)

    assert shortcomings(report, HISTORY, reference) == []
    assert set(report.injected) == ON_EITHER_DATABASE | ({"PostgreSQL restarted"} if postgres else set())
    assert 20 < sum(memory.current for memory in report.outcome) < len(report.outcome)
