"""The doctor names what is wrong and its mend, changes nothing, and neither hangs nor shows a password."""

import json
import signal
from datetime import timedelta

import pytest
from sqlalchemy import text

from memline.monitoring.doctor import examine
from memline.store.operations import heartbeats
from memline.telemetry.metrics import QUEUES
from tests.support.inside import runtime_of, writing
from tests.support.processes import run
from tests.support.servers import free_port


@pytest.fixture
def check(open_memline, clock):
    """One check's status and detail. Those after it are not run."""

    def finding(name, seconds=60, **settings):
        found = examine(runtime_of(open_memline(clock=clock, **settings)), seconds)
        return next(f"{each.status}: {each.detail}" for each in found if each.check == name)

    return finding


def announce(memline, role, queues=(), backend="claude"):
    until = runtime_of(memline).clock() + timedelta(seconds=40)
    process = heartbeats.Process(
        id=f"{role}{queues}", role=role, host="h", queues=list(queues), backend=backend, expires_at=until
    )
    with writing(memline) as connection:
        heartbeats.put(connection, process)


def test_a_new_installation_is_left_untouched(check, home):
    assert check("database").startswith("skipped: none yet")
    assert "there is no store" in check("database", database_url=f"sqlite:///{home}/mistyped.db")
    assert not home.exists()


def test_it_does_not_migrate_and_tells_an_old_store_from_a_newer_one(check, postgres, open_memline):
    url = postgres.new_database()
    assert ["memline migrate" in check("schema", database_url=url) for _ in range(2)] == [True, True]

    with writing(open_memline(database_url=url)) as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    assert "upgrade memline" in check("schema", database_url=url)


def test_every_queue_needs_a_worker_whose_heartbeat_is_fresh(check, memline, redis, clock):
    announce(memline, "worker", [queue for queue in QUEUES if queue != "embed"])
    assert check("workers") == "failed: no worker takes embed; start `memline worker --stage embed`"
    assert "start `memline beat`" in check("beat")

    announce(memline, "worker", ["embed"])
    announce(memline, "beat")
    assert (check("workers")[:2], check("beat")[:2]) == ("ok", "ok")

    announce(memline, "worker", ["extract"], backend="local")
    assert "the workers use different back ends" in check("workers")

    clock.advance(seconds=40)
    assert check("workers").endswith("start `memline worker`")


def test_a_frozen_redis_does_not_hang_it(check, redis):
    redis.process.send_signal(signal.SIGSTOP)

    assert check("broker", seconds=1).startswith("failed: no answer in 1 s; check that Redis")


def test_a_check_that_runs_out_of_time_still_ends_the_command_cleanly():
    report = json.loads(run("doctor", "--json", "--timeout", 0.1, expect=1).stdout)

    assert "no answer in 0.1 s" in {each["check"]: each["detail"] for each in report["checks"]}["models"]


def test_no_password_is_shown_however_it_is_written(check, redis):
    redis.command("CONFIG", "SET", "requirepass", "right")
    database = f"127.0.0.1:{free_port()}/memline"

    findings = [
        check("database", database_url=f"postgresql://u:hunter2@{database}"),
        check("database", database_url=f"postgresql://u@{database}?password=hunter2"),
        check("database", database_url=f"postgresql://u:first@hunter2@{database}"),
        check("broker", broker_url=redis.url.replace("//", "//:hunter2@")),
        check("broker", broker_url=redis.url.replace("//", "//:hunter2/more@")),
    ]

    assert all(each.startswith("failed") and "hunter2" not in each for each in findings), findings
    assert ("%40" in findings[2], "refused the password" in findings[3]) == (True, True)


def test_a_missing_model_is_named_and_not_downloaded(check, tmp_path):
    assert "run `memline prepare`" in check("models", model_cache=tmp_path / "models")
    assert not (tmp_path / "models").exists()


def test_the_key_is_tried_with_a_call_that_costs_nothing(check, claude, tmp_path, monkeypatch):
    assert check("key", model_cache=tmp_path).startswith("ok")
    assert ["max_tokens" in request for request in claude.requests] == [False]

    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-wrong-key")
    done = run("doctor", "--json", expect=1, MEMLINE_MODEL_CACHE=str(tmp_path))

    report = json.loads(done.stdout)
    assert (report["healthy"], report["checks"][-1]["status"]) == (False, "failed")
    assert "rejected the API key" in report["checks"][-1]["detail"]
    assert "a-wrong-key" not in done.stdout + done.stderr
