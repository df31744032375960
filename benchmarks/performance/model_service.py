"""A stand-in for the Messages API that answers both systems. It runs in a process of its own."""

import json
import subprocess
import sys
import threading
import time
import urllib.request
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.performance.workload import subject_of
from tests.support.fake_claude_http import Response, Server

_PAIRS_PER_REPLACEMENT = 20


def _statement(message: str) -> str:
    return message.partition(". ")[0] + "."


def _extraction(data: str) -> dict[str, Any]:
    memories = []
    for turn in map(json.loads, data.splitlines()):
        if turn.get("new"):
            said = _statement(turn["text"])
            memories.append(
                {"turn": turn["turn"], "quote": said, "type": "fact", "content": said, "confidence": 0.9}
                | {"subject": subject_of(said), "tags": [subject_of(said), "general"]}
                | {"person": "", "user_wide": True, "reason": ""}
            )
    return {"memories": memories, "asked": "Mend a service", "outcome": "It runs", "open": ["Add a test"]}


def _verdicts(data: str) -> dict[str, Any]:
    *rows, pairs = map(json.loads, data.splitlines())
    texts = {row[0]: row[3] for row in rows}
    verdicts = []
    for number, earlier, later in pairs:
        coexist = zlib.crc32((texts[earlier] + texts[later]).encode()) % _PAIRS_PER_REPLACEMENT
        verdict = "coexists" if coexist else "replaces"
        verdicts.append({"pair": number, "reason": "They speak of related things.", "verdict": verdict})
    return {"verdicts": verdicts}


def _peer_extraction(data: str) -> dict[str, Any]:
    lines = data.partition("## New Messages")[2].splitlines()
    said = [_statement(line.removeprefix("user: ")) for line in lines if line.startswith("user: ")]
    return {"memory": [{"id": str(n), "text": text, "attributed_to": "user"} for n, text in enumerate(said)]}


class _Model:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def respond(self, method: str, path: str, headers: object, raw: bytes) -> Response:
        if method == "GET":
            return Response(json.dumps(self._counts))
        request = json.loads(raw)
        system, data = request["system"], request["messages"][0]["content"]
        if isinstance(system, str):
            answer = _peer_extraction(data)
        else:
            schema = request["output_config"]["format"]["schema"]
            answer = _verdicts(data) if "verdicts" in schema["properties"] else _extraction(data)
            # The service puts the schema into the prompt, so it counts.
            system = system[0]["text"] + json.dumps(schema, separators=(",", ":"))
        with self._lock:
            self._counts.update(calls=1, characters=len(system) + len(data))
        time.sleep(self._seconds)
        text = json.dumps(answer)
        message = {
            **{"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]},
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": len(raw) // 4, "output_tokens": len(text) // 4},
        }
        return Response(json.dumps(message))


@contextmanager
def model_service(seconds: float = 0) -> Iterator[dict[str, str]]:
    """Yields the variables that send the SDK to it. Each answer takes `seconds`."""
    command = [sys.executable, "-m", "benchmarks.performance.model_service", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            yield {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "benchmark"}
        finally:
            process.terminate()


def usage(url: str) -> Counter[str]:
    """The `calls` and prompt `characters` that it has had so far."""
    with urllib.request.urlopen(url) as response:
        return Counter(json.load(response))


if __name__ == "__main__":
    server = Server(_Model(float(sys.argv[1])).respond)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
