"""The short version of `python -m benchmarks.faults`, on the database that can suffer every fault."""

from benchmarks.fault_history import History
from benchmarks.faults import SHORT, disturbed, shortcomings

HISTORY = History(events=200, users=5, seed=7)
FAULTS = {
    *("worker killed with a lease", "worker frozen for 4 s with a lock", "Redis killed", "Redis flushed"),
    *("429", "529", "504", "garbage", "PostgreSQL restarted"),
}


def test_faults_in_workers_redis_the_store_and_claude_change_nothing(postgres, tmp_path):
    report = disturbed(HISTORY, SHORT, tmp_path, postgres=postgres, workers=2, seconds=400)

    assert shortcomings(report, HISTORY) == []
    assert set(report.injected) == FAULTS
    assert 20 < sum(memory.current for memory in report.outcome) < len(report.outcome)
