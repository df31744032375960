"""Does recall answer related questions and stay silent on unrelated ones?

python -m benchmarks.relatedness

The statements and questions are model-written and model-labelled. The large store adds everyday
statements from the extractor's training data, so its unrelated questions are technical or academic.
"""

import json
import tempfile
from pathlib import Path
from statistics import mean

from memline import Memline

FILLER = Path(__file__).parents[1] / "training/statements"
FILLER_EACH = 150
RELATED = {
    "I've started at Halden": ["where do I work", "Who is my employer?"],
    "We could keep the old parser and patch it, which is less work": ["what did we say about the parser?"],
    "I prefer short answers": ["How long should replies be?", "short answers"],
    "Our database is PostgreSQL": ["which database?", "Where do we keep our data?"],
    "I'm allergic to walnuts": ["Is there any food I must avoid?", "Can I eat this walnut cake?"],
    "My daughter Ines plays the cello": ["What instrument does my kid play?", "birthday present for Ines"],
    "Always run the linter before you commit": [
        "In src/billing/invoices/render.py tidy the imports, rename the helper, run the linter and commit"
    ],
    "We deploy to Hetzner with Ansible": ["How do we deploy?", "Update the Ansible playbook"],
    "I drive a 2014 Skoda Fabia": ["What car do I have?"],
    "我已经搬到成都住了": ["我住在哪里？", "Which city do I live in?"],
    "我每天早上都要喝一杯咖啡": ["我早上喝什么？", "咖啡"],
    "我们的前端用 Vue 3": ["前端用什么框架？"],
    "我养了一只猫，叫豆豆": ["我的宠物叫什么名字？", "我的猫"],
    "我对海鲜过敏": ["我能吃虾吗？", "我对什么过敏"],
}
UNRELATED = [
    "How tall is Mount Kilimanjaro?",
    "How does a transistor work?",
    "What started the First World War?",
    "Explain short selling",
    "Prove that the square root of two is irrational",
    "How old is the universe?",
    "What is the boiling point of nitrogen?",
    "Who wrote the play Hamlet?",
    "Why do glaciers keep moving?",
    "Convert 40 furlongs to metres",
    "What does the Supreme Court do?",
    "How does a hard drive store bits magnetically?",
    "黑洞是怎么形成的？",
    "成语画蛇添足是什么意思",
    "天空为什么是蓝色的？",
    "海王星有几颗卫星？",
    "解释一下通货膨胀",
    "秦始皇是哪一年统一六国的？",
    "如何证明勾股定理",
    "光合作用的过程是什么",
]


def filler() -> list[str]:
    lines = [
        (FILLER / f"everyday-{language}-1.tsv").read_text("utf-8").splitlines() for language in ("en", "zh")
    ]
    facts = [[line.partition("\t")[2] for line in each if line.startswith("fact")] for each in lines]
    return [text for each in facts for text in each[:FILLER_EACH]]


def fill(memline: Memline) -> None:
    """Each filler has a project of its own, so that none is judged against another."""
    for number, text in enumerate(filler()):
        memline.remember(text, user="large", project=f"filler-{number}")
    for text in RELATED:
        for user in ("small", "large"):
            memline.remember(text, user=user, project="asked")


def measure(memline: Memline, user: str, keywords_only: bool) -> dict[str, float]:
    def ask(question: str) -> list[str]:
        hits = memline.recall(question, user=user, touch=False, keywords_only=keywords_only)
        return [hit.memory.content for hit in hits]

    answers = [(text, ask(question)) for text, questions in RELATED.items() for question in questions]
    return {
        "related_found": round(mean(text in found for text, found in answers), 2),
        "unrelated_empty": round(mean(not ask(question) for question in UNRELATED), 2),
    }


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        Memline(home=home, extractor="local", database_url=None, broker_url=None) as memline,
    ):
        fill(memline)
        for user in ("small", "large"):
            for keywords_only in (False, True):
                case = {"memories": len(memline.memories(user=user)), "keywords_only": keywords_only}
                print(json.dumps(case | measure(memline, user, keywords_only)))


if __name__ == "__main__":
    main()
