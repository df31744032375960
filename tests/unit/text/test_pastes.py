import base64
import json
import random

import pytest

from memline.text.pastes import MAX_MESSAGE_CHARACTERS, OMITTED, looks_typed, without_pastes

BEFORE = "We deploy on Fridays, and this is what I see:"
AFTER = "Please remember that I prefer tabs."
LOG = [f"2023-05-24 10:00:{n % 60:02} INFO worker {n} finished the batch" for n in range(4000)]
PROSE_LOG = [f"The worker finished batch {n} and is waiting for another one." for n in range(4000)]
PASTES = {
    "log": "\n".join(LOG),
    "log that reads like prose": "\n".join(PROSE_LOG),
    "fence": "```text\n" + "\n".join(PROSE_LOG[:30]) + "\n```",
    "trace": "Traceback (most recent call last):\n"
    + '  File "app.py", line 3, in run\n    return work(item)\n' * 20
    + "ValueError: the item is not valid",
    "diff": "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n" + "-    size = old(n)\n+    size = new(n)\n" * 30,
    "docstrings": "".join(f"def f{n}():\n    {n} is what this one gives back\n" for n in range(30)),
    "json": json.dumps([{"id": n, "name": "a plain name"} for n in range(50)], indent=2),
    "csv": "\n".join(f"{n},widget,{n * 3},in stock" for n in range(99)),
    "base64": base64.encodebytes(random.Random(1).randbytes(3000)).decode().strip(),
}


def prose(length):
    words = [
        "we",
        "moved",
        "house",
        "after",
        "spring",
        "because",
        "work",
        "was",
        "far",
        "away",
        "and",
        "slow",
    ]
    chosen = random.Random(2).choices(words, k=length)
    return "It began here. " + " ".join(chosen)[:length] + " and it ends here."


@pytest.mark.parametrize("kind", PASTES)
def test_a_long_paste_goes_and_the_words_around_it_stay(kind):
    paste = PASTES[kind].strip()
    message = [BEFORE, paste, "and then, on staging too", paste, AFTER]
    assert without_pastes("\n".join(message)).split("\n") == [BEFORE, OMITTED, message[2], OMITTED, AFTER]


@pytest.mark.parametrize(
    "paste",
    [" ".join(LOG), " ".join(PROSE_LOG), "x" * 2_000_000, json.dumps([{"id": n} for n in range(999)])],
    ids=["log", "prose", "unbroken", "json"],
)
@pytest.mark.parametrize(
    ("before", "after"), [(BEFORE, AFTER), ("日志如下：", "我们用的是杭州的机房。"), ("", "")]
)
def test_words_on_the_same_line_as_a_paste_stay(paste, before, after):
    result = without_pastes(f"{before} {paste} {after}")
    assert [part.strip() for part in result.split(OMITTED)] == [before, after]


def test_a_fence_left_open_does_not_swallow_the_words_after_it():
    assert without_pastes("\n".join([BEFORE, "```", *LOG[:30], AFTER])) == f"{BEFORE}\n{OMITTED}\n{AFTER}"


def test_a_log_that_starts_on_the_typed_line_goes_whole():
    assert without_pastes(BEFORE + " " + "\n".join(PROSE_LOG)) == f"{BEFORE}\n{OMITTED}"


def test_a_short_snippet_stays():
    message = f"{prose(900)}\n```python\nsize = len(items)\n```\n{AFTER}"
    assert without_pastes(message) == message


def test_long_prose_is_whole_up_to_the_limit_and_keeps_its_ends_past_it():
    assert without_pastes(prose(19_000)) == prose(19_000)
    result = without_pastes(prose(50_000))
    start, end = result.split(f"\n{OMITTED}\n")
    assert MAX_MESSAGE_CHARACTERS - 100 < len(result) <= MAX_MESSAGE_CHARACTERS
    assert prose(50_000).startswith(start)
    assert prose(50_000).endswith(end)


@pytest.mark.parametrize(
    "line",
    [
        "use pnpm",
        "- never touch `foo(a=1)` in src/app/main.py",
        "2. we're on Python 3.11 (for now)",
        "import the old data first",
        "set max_tokens to 1024 in all our calls",
        "我们用PostgreSQL 16，不用MySQL。",
    ],
)
def test_prose_looks_typed(line):
    assert looks_typed(line)


@pytest.mark.parametrize(
    "line",
    [
        "",
        OMITTED,
        LOG[0],
        "import os",
        "    return total",
        "const size = items.length;",
        "if (ready) {",
        "$ git status",
        "KeyError: the name is not there",
        "    at Object.run (/app/index.js:3:9)",
        "drwxr-xr-x  2 root root 4096 May 24 10:00 bin",
        'print("你好")',
    ],
)
def test_code_and_output_do_not_look_typed(line):
    assert not looks_typed(line)


def test_words_around_a_paste_of_very_many_lines_are_kept():
    lines = "\n".join(f"x{n} = {n}" for n in range(200_000))
    kept = without_pastes(f"We moved to Kafka last week.\n{lines}\nWhy does this fail?")
    assert kept == f"We moved to Kafka last week.\n{OMITTED}\nWhy does this fail?"
