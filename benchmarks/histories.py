"""Invented chat histories for benchmarks: seeded, varied, and produced one conversation at a time.

Most messages are requests that hold nothing to remember. Some state a lasting thing: the value of a
setting that changes over the years, or a one-off fact, so that the store keeps growing. A shorter
history is the beginning of a longer one with the same seed.
"""

import json
import random
import re
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

Event = dict[str, Any]

_START = datetime(2023, 1, 1, tzinfo=UTC)
_DURABLE_SHARE = 0.12


def _words(text: str) -> list[str]:
    return text.split(", ")


_SLOTS = {
    "part": _words(
        "billing, search, checkout, login, reporting, inventory, email, upload, export, scheduling, pricing, "
        "shipping, audit, onboarding, chat, payroll, booking, catalogue, refund, analytics"
    ),
    "kind": _words("service, worker, dashboard, API, job, client, gateway, module"),
    "language": _words("Python, Go, Rust, TypeScript, Kotlin, Ruby, Java, Elixir"),
    "database": _words("PostgreSQL, MySQL, SQLite, MongoDB, DynamoDB, ClickHouse"),
    "editor": _words("Neovim, VS Code, Emacs, Zed, Helix, PyCharm"),
    "city": _words("Porto, Leeds, Osaka, Denver, Tallinn, Nairobi, Lyon, Perth, Quito, Graz, Busan, Cork"),
    "day": _words("Monday, Tuesday, Wednesday, Thursday, Friday"),
    "relative": _words("sister, brother, cousin, neighbour, manager, aunt, flatmate, niece"),
    "hobby": _words("bouldering, pottery, chess, rowing, the cello, birdwatching, baking, fencing, salsa"),
    "food": _words("peanuts, shellfish, coriander, olives, mushrooms, aubergine, liquorice, blue cheese"),
    "thing": _words(
        "retry loop, cache key, date parser, migration, rate limiter, unit test, index, webhook, cron entry, "
        "regular expression, stack trace, lock file, queue, config loader, form, query plan"
    ),
    "topic": _words(
        "compound interest, tides, sourdough, the Hanseatic League, noise cancelling, photosynthesis, "
        "public key encryption, jet lag, inflation, eclipses, binary search, vaccines"
    ),
    "城市": _words("杭州, 成都, 深圳, 西安, 青岛, 厦门"),
    "爱好": _words("爬山, 书法, 羽毛球, 摄影, 围棋, 游泳"),
}
_STATEMENTS = (
    "We decided to use {database} for the {part} {kind}.",
    "Our {part} {kind} is written in {language}.",
    "We always deploy the {part} {kind} on {day}s.",
    "The {part} {kind} must answer within {number} milliseconds.",
    "I prefer {editor} for writing {language}.",
    "I live in {city}.",
    "My {relative} lives in {city} and teaches {hobby}.",
    "I can't stand {food}.",
    "I took up {hobby} when I was in {city}.",
    "我现在住在{城市}。",
    "我每个周末都在{城市}练{爱好}。",
)
_STATEMENT = re.compile("|".join(re.sub(r"{\w+}", ".+", each) for each in _STATEMENTS))
_REQUESTS = (
    "Why does the {thing} in the {part} {kind} fail after {number} requests?",
    "Rewrite this {thing} in {language}, and keep the comments.",
    "Can you explain {topic} in about {number} words?",
    "What would go wrong if the {thing} ran twice? Show an example.",
    "That didn't work. Line {number} still raises the same error.",
    "Suggest a weekend in {city} for someone who likes {hobby}.",
    "Suppose the {part} {kind} used {database}. How would the {thing} change?",
    "Make it shorter, and add a test for the {thing}.",
    "Thanks! Now do the same for the {part} {kind}.",
    "帮我写一段介绍{城市}的文字，大约{number}字。",
)
_REPLIES = (
    "The {thing} is the likeliest cause, because the {part} {kind} calls it before it is ready.",
    "In {language} this is usually done with a small helper that wraps the {thing}.",
    "With {database}, measure first: {number} rows is rarely enough to matter.",
    "A good way to think about {topic} is to start from the simplest case and add one thing at a time.",
    "There is a trade-off here between how simple the {thing} stays and how much it can handle.",
    "\n\n```\nfor attempt in range({number}):\n    result = {part}.run(attempt)\n```\n\n",
)


class _Filler(dict[str, object]):
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance

    def __missing__(self, slot: str) -> object:
        return self._chance.randrange(20, 900) if slot == "number" else self._chance.choice(_SLOTS[slot])


def is_statement(sentence: str) -> bool:
    """Whether it is one of the lasting things, for a scripted extractor."""
    return _STATEMENT.fullmatch(sentence) is not None


def conversations(
    total: int | None, *, seed: int = 0, users: int = 1, tool_characters: int = 0
) -> Iterator[Event]:
    """Native events, oldest first and a few hours apart. With a `total` of None they never end.

    With `tool_characters`, each reply follows that much tool output, as after a web search.
    """
    chance, at = random.Random(seed), _START
    filler = _Filler(chance)

    def say(templates: tuple[str, ...]) -> str:
        return chance.choice(templates).format_map(filler)

    def new_id() -> str:
        return str(uuid.UUID(int=chance.getrandbits(128)))

    for number in islice(count(), total):
        at += timedelta(minutes=chance.randrange(5, 240))
        messages = []
        for _ in range(1 + min(int(chance.expovariate(0.4)), 20)):
            asked = f"{say(_STATEMENTS)} " * (chance.random() < _DURABLE_SHARE) + say(_REQUESTS)
            answer = " ".join(say(_REPLIES) for _ in range(chance.randint(1, 16)))
            found = [("tool", answer * (1 + tool_characters // len(answer)))] if tool_characters else []
            for role, text in (("user", asked), *found, ("assistant", answer)):
                at += timedelta(seconds=chance.randrange(5, 120))
                messages.append({"id": new_id(), "role": role, "content": text, "at": at.isoformat()})
        owner = {"user": f"u{number % users}"} if users > 1 else {}
        title = "{thing} and {topic}".format_map(filler)
        yield {"conversation_id": new_id(), "title": title, "messages": messages, **owner}


def as_chatgpt(event: Event) -> Event:
    """The conversation as ChatGPT exports it, with the bookkeeping that makes up much of a real file."""
    mapping: dict[str, Event] = {"root": {"id": "root", "message": None, "parent": None, "children": []}}
    parent = "root"
    for message in event["messages"]:
        mapping[parent]["children"].append(message["id"])
        body = {
            "id": message["id"],
            "author": {"role": message["role"], "name": None, "metadata": {}},
            "create_time": datetime.fromisoformat(message["at"]).timestamp(),
            "update_time": None,
            "content": {"content_type": "text", "parts": [message["content"]]},
            "status": "finished_successfully",
            "end_turn": message["role"] == "assistant",
            "weight": 1.0,
            "metadata": {"request_id": message["id"], "citations": [], "parent_id": parent},
            "recipient": "all",
        }
        mapping[message["id"]] = {"id": message["id"], "message": body, "parent": parent, "children": []}
        parent = message["id"]
    return {
        "title": event["title"],
        "create_time": datetime.fromisoformat(event["messages"][0]["at"]).timestamp(),
        "mapping": mapping,
        "current_node": parent,
        "conversation_id": event["conversation_id"],
    }


def write_export(path: Path, events: Iterable[Event], *, stop_at_bytes: int | None = None) -> int:
    """Write a ChatGPT export, one array on one line. Returns the number of conversations in it."""
    written = 0
    with path.open("wb") as file:
        file.write(b"[")
        for event in events:
            file.write(b", " * bool(written) + json.dumps(as_chatgpt(event)).encode())
            written += 1
            if stop_at_bytes and file.tell() >= stop_at_bytes:
                break
        file.write(b"]")
    return written
