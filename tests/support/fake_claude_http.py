"""The fake's HTTP plumbing: a quiet threaded server, and messages as server-sent events."""

import contextlib
import json
import socket
import sys
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: str
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """Calls `respond(method, path, headers, raw_body)`, and hangs up if that gives None."""

    request_queue_size = 1024

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.connections = set()
        self.errors = []

    def handle_error(self, request, client_address):
        # A killed client is no news. Anything else is a mistake in the fake or in a test's script.
        if not isinstance(sys.exception(), ConnectionError):
            self.errors.append(sys.exception())

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self):
        length = int(self.headers.get("content-length") or 0)
        raw = self.rfile.read(length)
        whole = len(raw) == length and (raw or self.command == "GET" or self.path.endswith("/cancel"))
        path = self.path.partition("?")[0]
        response = self.server.respond(self.command, path, self.headers, raw) if whole else None
        if response is None:
            self.close_connection = True
            return
        body = response.body.encode()
        self.send_response(response.status)
        headers = {"content-type": response.content_type, "content-length": len(body)}
        for name, value in (headers | {"request-id": "req_fake"} | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *args):
        pass


def event_stream(message, *, error=None):
    """A message as a stream. With an error, the stream breaks off after its content."""
    usage = message["usage"]
    opening = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    for index, block in enumerate(message["content"]):
        empty, deltas = _deltas(block)
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    ending = [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    events += [error] if error else ending
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(body, content_type="text/event-stream")


def _deltas(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
    if block["type"] == "tool_use":
        pieces = _pieces(json.dumps(block["input"]))
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    return {}, []


def _pieces(text):
    return [text[start : start + 8] for start in range(0, len(text), 8)]
