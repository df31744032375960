"""The conversations, memories and questions that both systems are given. All are seeded."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count

from benchmarks.histories import _REPLIES, _REQUESTS, _SLOTS, Event, _words

MEMORIES_PER_CONVERSATION = 5
USER = "u0"

_MORE_SLOTS = _SLOTS | {
    "name": _words(
        "Amara, Bjorn, Chiara, Dmitri, Esi, Farid, Greta, Hiro, Ines, Jonas, Kavya, Lucas, Mirela, Noor, "
        "Oskar, Priya, Quentin, Rosa, Sipho, Tomas, Uma, Viktor, Wen, Ximena, Yusuf, Zofia"
    ),
    "month": _words("January, February, March, April, May, June, July, September, October, November"),
    "tool": _words("Terraform, Grafana, Kafka, Redis, Nginx, Docker, Sentry, Airflow, Bazel, Figma, Jira"),
    "reason": _words(
        "it is cheaper to run, the team already knows it, the old one kept timing out, the auditors asked, "
        "it works offline, support is better, the licence changed, it starts faster"
    ),
    "dish": _words("ramen, dal, paella, pierogi, jollof rice, shakshuka, risotto, pho, tacos, moussaka"),
    "pet": _words("cat, greyhound, parrot, tortoise, rabbit, beagle, gecko"),
    "ailment": _words("a sore knee, migraines, hay fever, back pain, insomnia, a stiff shoulder"),
    "genre": _words("crime novels, travel writing, biographies, science fiction, poetry, graphic novels"),
    "purchase": _words("bicycle, camera, piano, tent, standing desk, sewing machine, kayak, telescope"),
    "tongue": _words("Portuguese, Korean, Swahili, German, Arabic, Italian, Welsh, Japanese"),
    "format": _words("bullet points, short paragraphs, tables, worked examples, diagrams, plain prose"),
}
# A lasting statement, and a question that it would answer.
_TOPICS = [
    line.split(" | ")
    for line in """\
We chose {database} for the {part} {kind} because {reason}. | Which database does the {part} {kind} use?
Our {part} {kind} is written in {language} and owned by {name}. | Who owns the {part} {kind}?
We deploy the {part} {kind} on {day}s with {tool}. | When does the {part} {kind} get released?
The {part} {kind} must answer within {number} milliseconds. | How fast does {part} have to be?
We dropped {tool} from the {part} {kind} in {month}, since {reason}. | Why did we stop using {tool}?
{name} reviews every change to the {thing} in {part}. | Who should look at my {thing} change?
I prefer {editor} for {language}, especially when editing a {thing}. | What editor suits {language} work?
I like {format} when {name} and I study {topic}. | How should you explain {topic} to me?
My {relative} {name} lives in {city} and teaches {hobby}. | Do I know anyone in {city}?
I took up {hobby} in {city} last {month}. | What do I do in my spare time in {city}?
{name} is allergic to {food}, so I leave it out of {dish}. | What can I cook when {name} visits?
I make {dish} for my {relative} most {day}s. | What is for dinner on {day}?
My {relative} adopted a {pet} called {name} in {month}. | What is the name of the {pet}?
I get {ailment} after {number} minutes of {hobby}. | Is there anything to watch for before {hobby}?
I swap {genre} with {name} from the {city} office. | Can you recommend some {genre}?
I am saving {number} euros a month for a {purchase} by {month}. | What is my budget for the {purchase}?
I practise {tongue} with {name} on {day} evenings. | When is my {tongue} lesson?
I fly to {city} in {month} to talk about {topic}. | Where am I travelling in {month}?
The {city} customer pays for {number} seats of the {part} {kind}. | How big is the {city} account?
Alerts from {tool} about {part} go to {name} on {day}s. | Who is on call for {part} on {day}?""".splitlines()
]
_START = datetime(2025, 1, 1, tzinfo=UTC)


class _Writer(dict[str, object]):
    def __init__(self, seed: str) -> None:
        self.chance = random.Random(seed)

    def __missing__(self, slot: str) -> object:
        return self.chance.randrange(20, 900) if slot == "number" else self.chance.choice(_MORE_SLOTS[slot])

    def distinct(self, templates: list[str]) -> Iterator[tuple[int, str]]:
        """Sentences that never repeat, each with the number of its template."""
        seen = set()
        while True:
            number = self.chance.randrange(len(templates))
            if (text := templates[number].format_map(self)) not in seen:
                seen.add(text)
                yield number, text


def statements(seed: str) -> Iterator[tuple[int, str]]:
    return _Writer(seed).distinct([statement for statement, _ in _TOPICS])


def questions() -> Iterator[str]:
    """No question comes twice, so no cache of vectors can answer one."""
    return (text for _, text in _Writer("questions").distinct([question for _, question in _TOPICS]))


def conversations(users: int = 1, seed: str = "live") -> Iterator[Event]:
    """Ten messages each. Every user message opens with a statement, which the fake model extracts."""
    writer, said = _Writer(f"{seed} talk"), statements(seed)
    for number in count():
        messages = []
        for _ in range(MEMORIES_PER_CONVERSATION):
            request, reply = (writer.chance.choice(each[:-1]) for each in (_REQUESTS, _REPLIES))
            messages += [
                {"role": "user", "content": f"{next(said)[1]} {request.format_map(writer)}"},
                {"role": "assistant", "content": f"Noted. {reply.format_map(writer)} Does that help?"},
            ]
        yield {
            "conversation_id": f"{seed}-{number}",
            "user": f"u{number % users}",
            "completed_at": (_START + timedelta(hours=number)).isoformat(),
            "messages": messages,
        }


def subject_of(statement: str) -> str:
    """What a model might call the statement's subject: here, its longest word."""
    return max(statement.lower().replace(",", "").rstrip(".").split(), key=len)
