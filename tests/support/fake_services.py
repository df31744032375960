"""FakeClaude's scripts and faults behind other APIs: an OpenAI-compatible server, Bedrock and Vertex AI."""

import json
import re
from urllib.parse import unquote

from tests.support.fake_claude import ApiError, FakeClaude
from tests.support.fake_claude_http import Response

_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


class FakeOpenAI(FakeClaude):
    key = "fake-openai-key"
    model = "small-model"

    def __init__(self):
        super().__init__()
        self.alter = lambda completion: None
        """May change a response in place."""

    def __enter__(self):
        super().__enter__()
        self.env = {
            "MEMLINE_OPENAI_BASE_URL": f"{self.url}/v1",
            "MEMLINE_OPENAI_MODEL": self.model,
            "MEMLINE_OPENAI_API_KEY": self.key,
        }
        return self

    def _error_response(self, error):
        body = {"error": {"message": error.message, "type": "invalid_request_error", "code": error.code}}
        return Response(json.dumps(body), error.status)

    def _route(self, method, path, body):
        if path == "/v1/models":
            return Response(json.dumps({"data": [{"id": f"{self.model}:latest"}, {"id": "another"}]}))
        if path != "/v1/chat/completions" or body["model"] != self.model:
            raise ApiError(404, "Not found")
        return self._serve(body, lambda fault: self._completion(body, fault), self.fault)

    def _completion(self, body, fault):
        system, *messages = body["messages"]
        asked = {"model": self.model, "system": [{"text": system["content"]}], "messages": messages}
        message = self._message(asked, fault)
        said = {"role": "assistant", "content": message["content"][-1]["text"]}
        completion = {
            "choices": [{"message": said, "finish_reason": _FINISH_REASONS[message["stop_reason"]]}],
            "usage": {
                "prompt_tokens": message["usage"]["input_tokens"],
                "completion_tokens": message["usage"]["output_tokens"],
            },
        }
        self.alter(completion)
        return Response(json.dumps(completion))


class FakeBedrock(FakeClaude):
    def __enter__(self):
        super().__enter__()
        self.env = {
            "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            "AWS_REGION": "eu-west-1",
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": "made-up",
        }
        return self

    def _admits(self, headers):
        return f"Credential={self.key}/" in headers["authorization"] or super()._admits(headers)

    def _route(self, method, path, body):
        model = re.fullmatch(r"/model/global\.anthropic\.(.+)/invoke", unquote(path))
        if "format" in body.get("output_config", {}):
            raise ApiError(400, "output_config.format: Extra inputs are not permitted")
        return super()._route(method, "/v1/messages", _as_message(body, model))


class FakeVertex(FakeClaude):
    def __enter__(self):
        super().__enter__()
        self.env = {
            "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
            "CLOUD_ML_REGION": "global",
            "ANTHROPIC_VERTEX_PROJECT_ID": "made-up",
            "MEMLINE_VERTEX_ACCESS_TOKEN": self.key,
        }
        return self

    def _route(self, method, path, body):
        models = "/v1/projects/made-up/locations/global/publishers/anthropic/models"
        model = re.fullmatch(f"{models}/(.+):rawPredict", path)
        return super()._route(method, "/v1/messages", _as_message(body, model))


def _as_message(body, model):
    if not model:
        raise ApiError(404, "Not found")
    return {name: value for name, value in body.items() if name != "anthropic_version"} | {"model": model[1]}
