"""Maintenance by real beats and a real worker."""

from tests.support.lifecycle import job_states
from tests.support.servers import eventually

DECISION = "We ship on Tuesdays."


def test_two_beats_and_a_worker_downgrade_a_decision_once(claude, redis, services, open_memline):
    memline = open_memline(broker_url=None)
    memory = memline.remember(DECISION, type="decision", at="2020-01-01")

    services.start("beat")
    services.start("beat")
    services.start("worker", "--stage", "maintain")
    eventually(lambda: sum(bool(state.last_success_at) for state in job_states(memline).values()) >= 6)

    assert memline.get(memory.id).type == "fact"
    assert [change.action for change in memline.history(memory.id)] == ["added", "downgraded"]
    runs = [entry for entry in services.entries() if entry.get("job") == "downgrade"]
    assert [entry["counts"] for entry in runs] == [{"downgraded": 1}]
