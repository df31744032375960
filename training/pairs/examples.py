"""Reading the judge's examples. training/README.md describes the files."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from memline.text.lexicon import LEXICON

PAIRS = Path(__file__).parent
FILLINGS = 3

# What a label becomes when its statements change places. A change does not read backwards.
_MIRRORED = {"repeats": "repeats", "later_says_more": "earlier_says_more", "coexists": "coexists"}
_MARKS = {"=": "repeats", "+": "later_says_more", "~": "replaces", ">": "replaces", "&": "coexists"}
_SLOT = re.compile(r"\{(\w+?)(2?)\}")


@dataclass(frozen=True, slots=True)
class Example:
    label: str
    """A field of `Chances`."""
    earlier: str
    later: str
    source: str
    family: str = ""
    """Examples of one family are never split between training and testing."""
    mirrored: bool = False

    def mirror(self, label: str) -> "Example":
        return Example(label, self.later, self.earlier, self.source, self.family, mirrored=True)


def load_examples() -> list[Example]:
    examples = []
    for path in sorted(PAIRS.rglob("*-*.tsv")):
        examples += _listed_in(path, path.relative_to(PAIRS).as_posix().rpartition("-")[0])
    for path in sorted(PAIRS.glob("families/*.txt")):
        for family in path.read_text("utf-8").strip().split("\n\n"):
            examples += _pairs_of(family, f"families/{path.stem}")
    return examples


def held_out_examples() -> list[Example]:
    """Written apart from the rest, and neither trained nor tuned on."""
    return list(_listed_in(PAIRS / "held_out/pairs.tsv", "held_out"))


def _listed_in(path: Path, source: str) -> Iterator[Example]:
    for line in path.read_text("utf-8").splitlines():
        label, earlier, later = line.split("\t")
        example = Example("later_says_more" if label == "refines" else label, earlier, later, source)
        yield example
        if example.label in ("repeats", "later_says_more"):
            yield example.mirror(_MIRRORED[example.label])


def _pairs_of(family: str, source: str) -> Iterator[Example]:
    """Each statement is set against one wording of the claim, which the first line has."""
    lines = [(line[0], line[2:].split(" | ")) for line in family.splitlines()]
    claims = lines[0][1]
    chance, turns = random.Random(family), cycle(claims)
    pairs = [("=", claims[place - 1], claims[place]) for place in range(len(claims) < 3, len(claims))]
    pairs += [(mark, next(turns), text) for mark, texts in lines[1:] for text in texts]
    for mark, claim, text in pairs:
        for _ in range(FILLINGS if _SLOT.search(claim + text) else 1):
            earlier, later = _filled(f"{claim}\t{text}", chance).split("\t")
            example = Example(_MARKS[mark], earlier, later, source, claims[0])
            yield example
            if mark != ">":
                yield example.mirror(_MIRRORED.get(example.label, example.label))


def _filled(frame: str, chance: random.Random) -> str:
    """`{city}` and `{city2}` differ. `{tool}` and `{tool2}` are rivals, and `{other}` is of another kind."""
    rows = (line.split("\t") for line in (PAIRS / "families/fillers.tsv").read_text("utf-8").splitlines())
    fillers = {slot: values.split(", ") for slot, values in rows}
    rivals = tomllib.loads(LEXICON.read_text("utf-8"))["rivals"]
    tools = [entries for kind, entries in rivals.items() if kind not in ("phone", "laptop", "car")]
    for slot, entries in zip(("tool", "other"), chance.sample(tools, 2), strict=True):
        fillers[slot] = [entry.partition("=")[0].strip() for entry in entries.split(",")]
    drawn = {slot: chance.sample(values, 2) for slot, values in fillers.items()}
    return _SLOT.sub(lambda slot: drawn[slot[1]][bool(slot[2])], frame)
