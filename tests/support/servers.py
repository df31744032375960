"""Real Redis and PostgreSQL servers on free loopback ports."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# For a test whose subject is not SQL, and whose statements other tests run on PostgreSQL.
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def program(name):
    """Its path. A missing one skips the test, or fails it when TESTS_REQUIRE_PROGRAMS is set."""
    folders = [ROOT / ".servers/bin", os.environ["PATH"], *Path("/usr/lib/postgresql").glob("*/bin")]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    return unavailable(f"{name} is not installed")


def unavailable(reason):
    (pytest.fail if os.environ.get("TESTS_REQUIRE_PROGRAMS") else pytest.skip)(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=180):
    """Wait for something that must happen. The limit only keeps a broken test from hanging."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"still false after {seconds} s"
        # Less often as time passes, or asking would take the processor from what is waited for.
        time.sleep(min(0.05 + waited / 20, 0.5))
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis:
    """It saves nothing, so `kill` and `start` lose every message."""

    def __init__(self):
        self._program = program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        eventually(lambda: listening(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def command(self, *words):
        import redis

        with redis.Redis(host="127.0.0.1", port=self.port) as client:
            return client.execute_command(*words)


class Postgres:
    def __init__(self):
        self.bin = Path(program("initdb")).resolve().parent
        self.port = free_port()
        self._names = itertools.count()
        self._last = None
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="memline-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=memline", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        if not self.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            self.__exit__()
            unavailable("pgvector is not installed")
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off -c max_connections=200"
        self._run("pg_ctl", "start", "--wait", "--log", str(self._folder / "log"), "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database):
        return f"postgresql://memline@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template1"):
        name = f"store_{next(self._names)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def next_database(self, template):
        """A new one, in place of the last. Files are far quicker to delete before they reach the disk."""
        if self._last:
            self.execute(f"DROP DATABASE {self._last.rpartition('/')[2]} WITH (FORCE)")
        self._last = self.new_database(template)
        return self._last

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _run(self, name, *arguments):
        command = [self.bin / name, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
