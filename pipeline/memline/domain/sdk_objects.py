"""Reading the message objects of Anthropic's and OpenAI's SDKs as plain data, without importing either."""

from collections.abc import Mapping

from pydantic import BaseModel

_MACHINERY = ("reasoning", "compaction", "_call", "_output", "_reference", "_request", "_response", "_tools")


def plain(value: object) -> object:
    return value.model_dump(exclude_none=True, warnings=False) if isinstance(value, BaseModel) else value


def plain_messages(item: object) -> list[object]:
    """The messages in one entry of an application's list, which may be a whole response."""
    item = plain(item)
    if not isinstance(item, Mapping):
        return [item]
    if "role" in item:
        content = item.get("content")
        if isinstance(content, list | tuple):
            return [{**item, "content": list(map(plain, content))}]
        return [{"content": None, **item} if item.keys() & {"refusal", "audio"} else item]
    if item.get("object") == "response" and isinstance(output := item.get("output"), list):
        return [
            each
            for part in output
            if isinstance(part, Mapping) and "object" not in part
            for each in plain_messages(part)
        ]
    if item.get("object") == "chat.completion" and isinstance(choices := item.get("choices"), list):
        return [
            {"content": None, **each["message"]}
            for each in choices[:1]
            if isinstance(each, Mapping) and isinstance(each.get("message"), Mapping)
        ]
    # The Responses API's reasoning, tool calls and tool output have a type and no role. Nobody said them.
    kind = item.get("type")
    is_machinery = isinstance(kind, str) and kind.endswith(_MACHINERY)
    return [{"role": "tool", "content": None} if is_machinery else item]
