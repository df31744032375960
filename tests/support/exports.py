"""Builders for small chat exports, and readers that give a test only what it compares."""

import json
import zipfile

from memline.importers.files import read_paths
from memline.importers.results import Failed, Found, Skipped

NOON = 1_700_000_000


def chatgpt_node(parent, role, text, at=NOON, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "create_time": at, "content": content, **fields},
    }


def chatgpt_tree(nodes, current, **fields):
    mapping = {"root": {"parent": None, "message": None}, **nodes}
    return {"id": "c1", "create_time": NOON, "current_node": current, "mapping": mapping, **fields}


def chatgpt_chat(*texts, **fields):
    """The user and the assistant take turns."""
    nodes, parent = {}, "root"
    for index, text in enumerate(texts):
        nodes[f"n{index}"] = chatgpt_node(parent, ("user", "assistant")[index % 2], text, NOON + index)
        parent = f"n{index}"
    return chatgpt_tree(nodes, parent, **fields)


def claude_code_record(uuid, content, kind="user", **fields):
    return {
        "type": kind,
        "uuid": uuid,
        "sessionId": "s1",
        "timestamp": "2026-03-01T10:00:00Z",
        "cwd": "/nowhere/work/app",
        "message": {"role": kind, "content": content},
        **fields,
    }


def turns(*texts):
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, content):
    """Bytes and text are written as they are, anything else as JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return path


def read(path, content=None, **options):
    if content is not None:
        write(path, content)
    return list(read_paths([path], **options))


def conversations(results):
    return [result.conversation for result in results if isinstance(result, Found)]


def said(results, role="user"):
    return [m.content for found in conversations(results) for m in found.messages if m.role == role]


def failures(results):
    return [result.reason for result in results if isinstance(result, Failed)]


def skips(results):
    return [result.reason for result in results if isinstance(result, Skipped)]
