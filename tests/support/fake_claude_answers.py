"""Reads memline's prompts back into structure, and words a script's results as Claude would."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

_PURPOSES = {"memories": "extract", "verdicts": "judge", "summary": "summarise", "conclusions": "conclude"}
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


@dataclass(frozen=True)
class FakeTurn:
    position: int
    role: str
    text: str
    at: datetime
    name: str | None
    new: bool
    answer: bool


def purpose(body):
    """`extract`, `judge`, `summarise`, `conclude`, or `chat` for anything else."""
    properties = body.get("output_config", {}).get("format", {}).get("schema", {}).get("properties", {})
    return next((name for key, name in _PURPOSES.items() if key in properties), "chat")


def rows(body):
    return [json.loads(line) for line in body["messages"][0]["content"].splitlines()]


def turns(body):
    """Every turn of an extraction request, context included."""
    return [
        FakeTurn(
            position=row["turn"],
            role=row["role"],
            text=row["text"],
            at=datetime.strptime(row.get("at", "Thu 1970-01-01 00:00")[4:], "%Y-%m-%d %H:%M").replace(
                tzinfo=UTC
            ),
            name=row.get("name"),
            new=row.get("new", False),
            answer=row.get("answer", False),
        )
        for row in rows(body)
        if "turn" in row
    ]


def pairs(body):
    """The earlier and later text of each pair in a judging request."""
    *statements, numbered = rows(body)
    texts = {row[0]: row[3] for row in statements}
    return [(texts[earlier], texts[later]) for _, earlier, later in numbered]


def sentences(text):
    return [sentence.strip() for sentence in _SENTENCE_BREAK.split(text) if sentence.strip()]


def every_sentence(new_turns):
    return [
        {"content": sentence, "position": turn.position}
        for turn in new_turns
        for sentence in sentences(turn.text)
        if len(sentence.split()) >= 4 or len(_CJK.findall(sentence)) >= 6
    ]


def first_sentence_as_request(new_turns):
    return {"asked": next((sentence for turn in new_turns for sentence in sentences(turn.text)), "")}


def leading_statements(topic, statements, max_words):
    words = " ".join(statements).split()
    summary = " ".join(words[:max_words])
    return summary[:max_words] if _CJK.search(summary) else summary


def first_sentences(passages, limit):
    found = [(sentences(text)[0], [index]) for index, text in enumerate(passages) if text.strip()]
    return found[:limit]


def structured_answer(script, body):
    answer = {"extract": _extraction, "judge": _verdicts, "summarise": _summary, "conclude": _conclusions}
    return json.dumps(answer[purpose(body)](script, body), ensure_ascii=False)


def _extraction(script, body):
    new = [turn for turn in turns(body) if turn.new and turn.role == "user"]
    memories = [_memory(given, new) for given in (script.extract(new) if new else ())]
    answers = [turn for turn in turns(body) if turn.answer]
    memories += [_memory(given | {"type": "finding"}, answers) for given in script.findings(answers)]
    blank = {"memories": memories, "asked": "", "outcome": "", "open": []}
    return blank | (script.handoff(new) or {})


def _memory(given, new):
    quote = given.get("quote", given["content"])
    position = given.get("position", next((t.position for t in new if quote in t.text), new[0].position))
    speaker = next((turn.name for turn in new if turn.position == position), None)
    return {
        "turn": position,
        "quote": quote,
        "type": given.get("type", "fact"),
        "content": given["content"],
        "subject": given.get("subject") or "",
        "person": given.get("person", speaker) or "",
        "user_wide": given.get("user_wide", False),
        "tags": list(given.get("tags", ())),
        "reason": given.get("reason") or "",
        "confidence": given.get("confidence", 0.9),
    }


def _verdicts(script, body):
    verdicts = []
    for number, (earlier, later) in enumerate(pairs(body), 1):
        verdict = script.judge(earlier, later)
        if verdict == "refines":
            verdict = "earlier_refines" if len(earlier) > len(later) else "later_refines"
        verdicts.append({"pair": number, "reason": f"Scripted as {verdict}.", "verdict": verdict})
    return {"verdicts": verdicts}


def _summary(script, body):
    head, *statements = rows(body)
    return {"summary": script.summarise(head["topic"], statements, head["max_words"])}


def _conclusions(script, body):
    head, *passages = rows(body)
    first = passages[0]["passage"]
    found = script.conclude([row["text"] for row in passages], head["limit"])
    return {
        "conclusions": [
            {"passages": [first + index for index in indexes], "conclusion": text} for text, indexes in found
        ]
    }
