"""docker-compose.yml, as Compose reads it. No container runs: its commands run as local processes."""

import json
import os
import shutil
import signal
import subprocess
import sys

import httpx2
import pytest

from tests.support.chats import chat
from tests.support.monitoring import samples
from tests.support.processes import run, run_json
from tests.support.servers import ROOT, eventually, free_port, listening, program

SECRETS = {
    name: f"{name.replace('_', '').lower()}0123456789"
    for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "MEMLINE_METRICS_KEY", "GRAFANA_PASSWORD")
}


@pytest.fixture
def compose_config(tmp_path):
    """Runs `config` with ops/env.example as .env, and the given values filled in."""
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def config(values, *options):
        filled = (ROOT / "ops/env.example").read_text()
        for name, value in values.items():
            filled = filled.replace(f"{name}=\n", f"{name}={value}\n")
        (tmp_path / ".env").write_text(filled)
        command = [program("docker-compose"), *options, "config", "--format", "json"]
        bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=bare, capture_output=True, text=True)

    return config


@pytest.mark.parametrize("missing", SECRETS)
def test_no_password_has_a_default(compose_config, missing):
    done = compose_config(SECRETS | {missing: ""})

    assert (done.returncode != 0, missing in done.stderr) == (True, True)


def test_only_the_server_is_published_and_every_lasting_service_has_a_health_check(compose_config):
    services = json.loads(compose_config(SECRETS, "--profile", "*").stdout)["services"]

    assert {"prometheus", "grafana", "alertmanager"} < set(services)
    assert [name for name, each in services.items() if "ports" in each] == ["server"]
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["migrate", "prepare"]
    mounts = [mount for each in services.values() for mount in each.get("volumes", ())]
    bound = [mount["source"].rpartition("/ops/")[2] for mount in mounts if mount["type"] == "bind"]
    assert [(ROOT / "ops" / folder).is_dir() for folder in bound] == [True] * 5


def test_the_files_own_commands_make_a_working_installation(
    compose_config, postgres, redis, claude, services, monkeypatch
):
    stack = json.loads(compose_config(SECRETS | {"ANTHROPIC_API_KEY": claude.key}).stdout)["services"]
    del stack["postgres"]
    redis_command = stack.pop("redis")["command"]
    redis.command("CONFIG", "SET", "requirepass", redis_command[redis_command.index("--requirepass") + 1])
    port = str(free_port())
    local = {
        "postgres:5432/memline": postgres.new_database().partition("@")[2],
        "redis:6379": f"127.0.0.1:{redis.port}",
        "0.0.0.0": "127.0.0.1",
        "7317": port,
    }

    def here(text):
        return next((text.replace(old, new) for old, new in local.items() if old in text), text)

    def arguments(command):
        assert command[0] == "memline"
        return map(here, command[1:])

    environment = stack["server"]["environment"]
    assert all(each["environment"] == environment for each in stack.values())
    for name, value in (environment | {"MEMLINE_MONITOR_SECONDS": "2"}).items():
        monkeypatch.setenv(name, here(value))
    alive = list(arguments(stack["beat"]["healthcheck"]["test"][1:]))
    for name in ("migrate", "prepare"):
        run(*arguments(stack.pop(name)["command"]))
    started = {name: services.start(*arguments(each["command"])) for name, each in stack.items()}
    key = run("keys", "create", "--user", "u1").stdout.strip()
    eventually(lambda: listening(int(port)), seconds=240)

    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as server:

        def metrics():
            scraping = {"Authorization": f"Bearer {SECRETS['MEMLINE_METRICS_KEY']}"}
            return samples(server.get("/metrics", headers=scraping).text)

        def workers():
            return [
                value for key, value in metrics().items() if key[0] in ("memline_workers", "memline_beats")
            ]

        server.headers["Authorization"] = f"Bearer {key}"
        for number, text in enumerate(["Our database is MySQL.", "Our database is PostgreSQL."]):
            server.post("/v1/conversations", json=chat(text, id=f"c{number}")).raise_for_status()
        eventually(lambda: metrics()["memline_events", "done"] == 2, seconds=240)
        eventually(lambda: metrics()["memline_stage_outcomes_total", "done", "embed"] == 2)
        eventually(lambda: workers() == [1] * 9)
        assert len(server.post("/v1/recall", json={"query": "which database?"}).json()) == 2
        assert {check["status"] for check in run_json("doctor", "--timeout", 120)["checks"]} == {"ok"}
        run(*alive)
        subprocess.run([sys.executable, *map(here, stack["server"]["healthcheck"]["test"][2:])], check=True)

        started.pop("worker-model").send_signal(signal.SIGSTOP)
        for process in (process for name, process in started.items() if name != "server"):
            process.terminate()
        eventually(lambda: workers() == [0] * 9)
        run(*alive, expect=1)

    assert not any(secret in services.log.read_text() for secret in SECRETS.values())
