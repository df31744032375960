"""The requests that the Claude API rejects, and the faults that the fake can show."""

import re
from dataclasses import dataclass

MODELS = {"claude-haiku-5-5", "claude-haiku-4-5", "claude-sonnet-5-6", "claude-sonnet-5-5", "claude-opus-5-6"}
STOP_REASONS = {
    "max_tokens",
    "model_context_window_exceeded",
    "pause_turn",
    "refusal",
    "schema_enforcement_failed",
    "stop_sequence",
    "tool_use",
}

_MODELS_WITHOUT_EFFORT = {"claude-haiku-4-5"}
_MAX_OUTPUT_TOKENS = 128_000
_PARAMETERS = {
    *("model", "messages", "max_tokens", "system", "stream", "output_config", "tools", "tool_choice"),
    *("thinking", "metadata", "stop_sequences", "cache_control", "service_tier", "inference_geo"),
}
_UNSUPPORTED_KEYWORDS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "oneOf"),
}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


@dataclass
class ApiError(Exception):
    """An error response. Usable as a fault."""

    status: int
    message: str = "The request failed."
    code: str | None = None
    retry_after: float | str | None = None

    def body(self):
        error = {"type": _ERROR_TYPES.get(self.status, "api_error"), "message": self.message}
        if self.code:
            error["details"] = {"error_code": self.code}
        return {"type": "error", "error": error, "request_id": "req_fake"}


@dataclass
class RawAnswer:
    """A fault: the model ends its turn normally, with exactly this text."""

    text: str


def api_error(fault):
    """The error response that a fault stands for, if it stands for one."""
    if isinstance(fault, ApiError):
        return fault
    if isinstance(fault, int):
        return ApiError(fault, retry_after=1 if fault == 429 else None)
    if fault == "spend_limit":
        return ApiError(429, "The spend limit is reached.", code="enforced_spend_limit_reached")
    if fault == "too_long":
        return ApiError(400, "prompt is too long: 250000 tokens > 200000 maximum")
    return None


def _require(condition, message):
    if not condition:
        raise ApiError(400, message)


def check_message(body, *, counting=False):
    for name in body:
        _require(name in _PARAMETERS, f"{name}: Extra inputs are not permitted")
    _require("model" in body, "model: Field required")
    if body["model"] not in MODELS:
        raise ApiError(404, f"model: {body['model']}")
    if not counting:
        _require(isinstance(body.get("max_tokens"), int), "max_tokens: Field required")
        _require(0 < body["max_tokens"] <= _MAX_OUTPUT_TOKENS, "max_tokens: out of range for this model")
    _require(body.get("messages"), "messages: at least one message is required")
    _check_turns(body["messages"])
    _require(counting or body["messages"][-1]["role"] == "user", "This model does not support prefill.")
    if isinstance(body.get("system"), list):
        _check_blocks(body["system"])
    output = body.get("output_config", {})
    _require(
        "effort" not in output or body["model"] not in _MODELS_WITHOUT_EFFORT,
        "This model does not support the effort parameter.",
    )
    if "format" in output:
        _require(output["format"].get("type") == "json_schema", "output_config.format.type: invalid")
        _check_schema(output["format"]["schema"])


def check_batch(body):
    requests = body.get("requests", [])
    _require(0 < len(requests) <= 100_000, "requests: between 1 and 100000 are required")
    ids = [request.get("custom_id", "") for request in requests]
    _require(all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in ids), "custom_id: invalid")
    _require(len(set(ids)) == len(ids), "custom_id: must be unique within a batch")


def _check_turns(messages):
    awaited = set()
    for message in messages:
        _require(message.get("role") in ("user", "assistant"), "messages: unexpected role")
        content = message.get("content")
        _require(content, "messages: content must be non-empty")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        _check_blocks(blocks)
        answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
        _require(answered == awaited, "messages: each tool_use needs a tool_result in the next message")
        awaited = {block["id"] for block in blocks if block["type"] == "tool_use"}


def _check_blocks(blocks):
    for block in blocks:
        _require(block["type"] != "text" or block["text"].strip(), "text blocks must be non-empty")


def _check_schema(schema):
    for keyword in schema:
        _require(keyword not in _UNSUPPORTED_KEYWORDS, f"schema: {keyword} is not supported")
    _require(schema.get("minItems", 0) <= 1, "schema: minItems above 1 is not supported")
    if schema.get("type") == "object":
        _require(schema.get("additionalProperties") is False, "schema: additionalProperties must be false")
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    listed = [*schema.get("anyOf", []), *schema.get("allOf", [])]
    for inner in [*named, *listed, *([schema["items"]] if "items" in schema else [])]:
        _check_schema(inner)
