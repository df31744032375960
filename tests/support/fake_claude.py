"""A local server that speaks the Claude API to the real SDK, and that tests script at a high level.

    with FakeClaude() as fake:                 # then put fake.env in the environment
        fake.judge = lambda earlier, later: "replaces"
        fake.fail_next(529, "max_tokens")

A fault is one of:
- an HTTP status such as 401, 429 (with `retry-after: 1`), 500 or 529, or an `ApiError`
- "spend_limit", or "too_long" for a prompt past the context window
- "hang" (no answer until the fake closes), "disconnect", or "stream_error" (overloaded mid-stream)
- "garbage" (the model's text is not JSON), "not_json" (nor is the response), or a `RawAnswer`
- a stop reason, such as "max_tokens" or "refusal"
- for a request in a batch, also "expired", "canceled" or "missing"
"""

import itertools
import json
import threading
from collections import Counter, deque

from tests.support import fake_claude_answers as answers
from tests.support.fake_claude_http import Response, Server, event_stream
from tests.support.fake_claude_rules import (
    STOP_REASONS,
    ApiError,
    RawAnswer,
    api_error,
    check_batch,
    check_message,
)

__all__ = ["ApiError", "FakeClaude", "RawAnswer"]

_BATCHES = "/v1/messages/batches"
_THINKING = {"type": "thinking", "thinking": "", "signature": "fake"}


class FakeClaude:
    key = "fake-claude-key"
    purpose = staticmethod(answers.purpose)
    turns = staticmethod(answers.turns)
    pairs = staticmethod(answers.pairs)

    def __init__(self):
        self.extract = answers.every_sentence
        """(new user turns) -> dicts with the keys of Candidate. Only `content` is required."""
        self.handoff = answers.first_sentence_as_request
        self.findings = lambda answers: []
        """(new user turns) -> {"goal": ..., "follow_ups": [...]} or None."""
        self.judge = lambda earlier, later: "coexists"
        """With "refines", the longer text is the specific one. "earlier_refines" and "later_refines" say."""
        self.summarise = answers.leading_statements
        self.conclude = answers.first_sentences
        self.reply = lambda body: "Noted."
        """(request body) -> text or content blocks, for a request that is none of the above."""
        self.fault = lambda body: None
        self.delay = 0.0
        self.hold_batches = False
        """While true, batches stay in progress."""
        self.requests = []
        """The body of every POST, rejected ones too."""
        self.visits = []
        """The path and headers of every request."""
        self.batches = {}
        self.peak_in_flight = 0
        self._in_flight = 0
        self._faults = deque()
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = Server(self._respond)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.url}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.stop()
        if self._server.errors:
            raise self._server.errors[0]

    def fail_next(self, *faults, times=1):
        """Queue faults, one for each coming call. None lets a call through. They go before `fault`."""
        self._faults.extend(faults * times)

    def requests_for(self, purpose):
        """Calls to the Messages API for `extract`, `judge`, `summarise`, `conclude` or `chat`."""
        return [body for body in self.requests if "max_tokens" in body and self.purpose(body) == purpose]

    def _respond(self, method, path, headers, raw):
        body = json.loads(raw) if raw else {}
        with self._lock:
            if raw:
                self.requests.append(body)
            self.visits.append((path, headers))
            self._in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            if not self._admits(headers):
                raise ApiError(401, "The API key is invalid.")
            return self._route(method, path, body)
        except ApiError as error:
            return self._error_response(error)
        finally:
            with self._lock:
                self._in_flight -= 1

    def _admits(self, headers):
        return headers["x-api-key"] == self.key or headers["authorization"] == f"Bearer {self.key}"

    def _error_response(self, error):
        headers = {} if error.retry_after is None else {"retry-after": error.retry_after}
        return Response(json.dumps(error.body()), error.status, headers=headers)

    def _route(self, method, path, body):
        if path == "/v1/messages":
            check_message(body)
            return self._serve(body, lambda fault: self._message_response(body, fault), self.fault)
        if path == "/v1/messages/count_tokens":
            check_message(body, counting=True)
            return self._serve(body, lambda _: _json({"input_tokens": _input_tokens(body)}), self.fault)
        if path == _BATCHES and method == "POST":
            check_batch(body)
            return self._serve(body, lambda _: self._create_batch(body))
        batch_id, _, action = path.removeprefix(f"{_BATCHES}/").partition("/")
        if batch_id not in self.batches:
            raise ApiError(404, "Not found")
        return self._serve(body, lambda _: self._batch_response(batch_id, action))

    def _serve(self, body, answer, standing_fault=lambda body: None):
        with self._lock:
            queued = [self._faults.popleft()] if self._faults else []
        fault = queued[0] if queued else standing_fault(body)
        if self._closing.wait(None if fault == "hang" else self.delay) or fault == "disconnect":
            return None
        if error := api_error(fault):
            return self._error_response(error)
        return Response("<html>Welcome</html>") if fault == "not_json" else answer(fault)

    def _message_response(self, body, fault):
        if fault == "stream_error":
            return event_stream(self._message(body, None), error=ApiError(529).body())
        message = self._message(body, fault)
        return event_stream(message) if body.get("stream") else _json(message)

    def _message(self, body, fault):
        content = self._content(_with_prompted_schema(body), fault)
        stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"
        if isinstance(fault, str) and fault != "garbage":
            assert fault in STOP_REASONS, f"{fault!r} is not a fault"
            stop_reason = fault
        if fault in ("max_tokens", "model_context_window_exceeded") and "text" in content[-1]:
            text = content[-1]["text"]
            content[-1] = {"type": "text", "text": text[: len(text) // 2]}
        return {
            "id": f"msg_{next(self._ids)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {"input_tokens": _input_tokens(body), "output_tokens": _tokens(content)},
        }

    def _content(self, body, fault):
        if isinstance(fault, RawAnswer):
            return [{"type": "text", "text": fault.text}]
        if fault == "garbage":
            return [{"type": "text", "text": "Sure! Here is what I found."}]
        if self.purpose(body) != "chat":
            return [_THINKING, {"type": "text", "text": answers.structured_answer(self, body)}]
        reply = self.reply(body)
        blocks = [{"type": "text", "text": reply}] if isinstance(reply, str) else reply
        return [
            {"id": f"toolu_{next(self._ids)}"} | block if block["type"] == "tool_use" else block
            for block in blocks
        ]

    def _create_batch(self, body):
        batch_id = f"msgbatch_{next(self._ids)}"
        results = [(request["custom_id"], self._result(request["params"])) for request in body["requests"]]
        # Reversed, so that a reader who counts on their order is caught.
        self.batches[batch_id] = {name: result for name, result in reversed(results) if result}
        return _json(self._batch(batch_id, ended=False))

    def _result(self, params):
        try:
            check_message(params)
        except ApiError as error:
            return {"type": "errored", "error": error.body()}
        fault = self.fault(params)
        if error := api_error(fault):
            return {"type": "errored", "error": error.body()}
        if fault in ("expired", "canceled"):
            return {"type": fault}
        return None if fault == "missing" else {"type": "succeeded", "message": self._message(params, fault)}

    def _batch_response(self, batch_id, action):
        results = self.batches[batch_id]
        if action == "results":
            lines = (json.dumps({"custom_id": name, "result": result}) for name, result in results.items())
            return Response("".join(f"{line}\n" for line in lines), content_type="application/binary")
        if action == "cancel" and self.hold_batches:
            self.batches[batch_id] = {name: {"type": "canceled"} for name in results}
        return _json(self._batch(batch_id, ended=not self.hold_batches))

    def _batch(self, batch_id, *, ended):
        counts = Counter(r["type"] if ended else "processing" for r in self.batches[batch_id].values())
        kinds = ("processing", "succeeded", "errored", "canceled", "expired")
        return {
            "id": batch_id,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {kind: counts[kind] for kind in kinds},
            "created_at": "2026-03-01T10:00:00Z",
            "expires_at": "2026-03-02T10:00:00Z",
            "results_url": f"{self.url}{_BATCHES}/{batch_id}/results" if ended else None,
        }


def _with_prompted_schema(body):
    """A model follows a schema that ends its instructions, too."""
    system = body.get("system")
    last_line = system[-1]["text"].rpartition("\n")[2] if isinstance(system, list) and system else ""
    if not last_line.startswith('{"type":"object"'):
        return body
    return body | {"output_config": {"format": {"schema": json.loads(last_line)}}}


def _json(value):
    return Response(json.dumps(value))


def _input_tokens(body):
    return _tokens([body.get(part, "") for part in ("system", "messages", "tools", "output_config")])


def _tokens(value):
    return len(json.dumps(value, ensure_ascii=False).encode()) // 4 + 1
