"""`memline serve` and `open` as real processes."""

import json
import re
import signal
import socket
import stat
import subprocess
import sys

import httpx2

from tests.support.chats import chat
from tests.support.commands import run, run_json
from tests.support.servers import eventually

SAID = "We're going with PostgreSQL for the orders database."


def announced(home):
    eventually((home / "server.json").exists)
    return json.loads((home / "server.json").read_text("utf-8"))


def test_a_server_works_alone_with_no_model_key_and_tidies_up_when_stopped(home, services):
    process = services.start("serve", "--port", 0)
    key = run("keys", "create", "--user", "u1").stdout.removesuffix("\n")
    assert re.fullmatch(r"\w+", key)
    server = announced(home)
    assert (server["pid"], server["url"].rpartition(":")[0]) == (process.pid, "http://127.0.0.1")
    assert stat.S_IMODE((home / "server.json").stat().st_mode) == 0o600

    headers = {"Authorization": f"Bearer {key}"}
    with httpx2.Client(base_url=server["url"], headers=headers, trust_env=False, timeout=90) as client:
        assert client.post("/v1/conversations", json=chat(SAID)).status_code == 202
        [hit] = eventually(lambda: client.post("/v1/recall", json={"query": "which database?"}).json())
        assert "PostgreSQL" in hit["memory"]["content"]
        link = run("open", "--user", "u1", "--no-browser").stdout.strip()
        assert "PostgreSQL" in client.get(link, follow_redirects=True).text
        [listed] = run_json("keys", "list")
        run("keys", "revoke", listed["id"])
        assert client.get("/v1/memories").status_code == 401

    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert not (home / "server.json").exists()
    assert {entry["level"] for entry in services.entries()} == {"info"}
    for private in (key, server["key"], link.partition("=")[2], "PostgreSQL", "which database"):
        assert private not in services.log.read_text("utf-8")


def test_open_serves_the_page_itself_when_the_last_server_was_killed(home, services, tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as killed:
        home.mkdir()
    (home / "server.json").write_text(
        json.dumps({"url": "http://127.0.0.1:0", "key": "k", "pid": killed.pid})
    )
    browser = tmp_path / "browser"
    browser.write_text(
        f'#!/bin/sh\necho "$1" > "{tmp_path}/draft" && mv "{tmp_path}/draft" "{tmp_path}/opened"\n'
    )
    browser.chmod(0o700)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "choose another --host or --port" in run("serve", "--port", port, expect=1).stderr
        process = services.start("open", BROWSER=str(browser), MEMLINE_LISTEN_PORT=port)
        eventually((tmp_path / "opened").exists)
    link = (tmp_path / "opened").read_text("utf-8").strip()
    assert link in services.log.read_text("utf-8")
    assert (
        "Nothing is remembered yet"
        in httpx2.get(link, follow_redirects=True, trust_env=False, timeout=90).text
    )
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert not (home / "server.json").exists()
