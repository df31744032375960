"""An export is complete, and a file that is not a whole export loads nothing."""

import csv
import io
import json

import pytest
from markdown_it import MarkdownIt

from memline import InvalidInputError
from memline.domain.work import Stage
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.inside import step, store_of
from tests.support.rereading import publish_again

A, B, SECRET = "Our database is PostgreSQL.", "Our database is MySQL.", "I take quetiapine nightly."
HISTORY = [chat(A, SECRET, id="old", at="2026-01-05"), chat(B, "我一直住在上海。", id="new", project="店")]


def exported(memline, **options):
    memline.export(out := io.StringIO(newline=""), **options)
    return out.getvalue()


def rows(memline, *tables):
    entries = [json.loads(line) for line in exported(memline).split("\n")[1:-2]]
    return sorted(json.dumps(entry) for entry in entries if entry.keys() & set(tables))


@pytest.fixture
def lived_in(memline, claude):
    claude.judge = same_start_replaces
    ingest(memline, *(chat(A, id=str(n), user="neighbour") for n in range(3)), *HISTORY)
    memline.forget(next(each.id for each in memline.memories() if each.content == SECRET))
    memline.pin(memline.edit(memline.remember("I keep bees").id, content="I keep 蜜蜂\u2028🐝").id)
    memline.remember("Our database is SQLite.")
    ingest(memline, chat("I play the oboe.", id="music"))
    return memline


@pytest.fixture
def empty(database, request, tmp_path, clock, open_memline):
    """A store on the other database."""
    on_postgres = database == "sqlite"
    url = (
        request.getfixturevalue("postgres").new_database() if on_postgres else f"sqlite:///{tmp_path}/new.db"
    )
    return open_memline(clock=clock, database_url=url)


def test_loading_gives_the_same_memories_history_verdicts_and_forgetting(lived_in, empty, claude, tmp_path):
    written = lived_in.export(tmp_path / "all.jsonl")

    assert empty.load(tmp_path / "all.jsonl").memories == written == 6

    memories = lived_in.memories(status=None)
    assert empty.memories(status=None) == memories
    assert [empty.history(each.id) for each in memories] == [lived_in.history(each.id) for each in memories]
    same = ("memories", "wordings", "sources", "links")
    assert rows(empty, *same) == rows(lived_in, *same)
    assert empty.conversations() == lived_in.conversations()
    assert any(each.handoff.asked for each in empty.conversations())
    assert (
        empty.recall("database", as_of="2026-02-01") == lived_in.recall("database", as_of="2026-02-01") != []
    )
    assert "neighbour" not in everything_stored(empty)

    assert [empty.publish(event).new_messages for event in HISTORY] == [0, 0]
    publish_again(empty, HISTORY[0])
    ingest(empty, chat(SECRET, id="copy", at="2026-01-05"))
    assert "quetiapine" not in everything_stored(empty)
    assert empty.remember(A).id in [each.id for each in memories]


def test_entities_and_documents_move_with_their_passages(memline, empty):
    for user in ("neighbour", "default"):
        memline.add_entities({"Kestrel": f"The billing service of {user}."}, user=user, project="shop")
        memline.add_document("Queues", f"# Cost\n\nKafka would cost {user} five times as much.", user=user)
    empty.add_document("Other", "It takes the first number in this store.", user="resident")

    empty.load(io.StringIO(exported(memline)))

    assert empty.entities() == memline.entities() != []
    assert empty.documents() == memline.documents()
    [document] = empty.documents()
    assert (len(document.conclusions), len(document.passages)) == (1, 1)
    assert "neighbour" not in everything_stored(empty)


def test_saying_it_anew_works_in_a_store_whose_ledger_is_younger(memline, empty):
    ingest(memline, *(chat(A, id=str(n), user="neighbour") for n in range(5)))
    memline.forget(memline.remember(SECRET).id)

    empty.load(io.StringIO(exported(memline)))

    assert empty.remember(SECRET).content == SECRET


def test_every_user_and_their_unfinished_events_move_at_once(memline, empty):
    ingest(memline, chat(A, user="x"))
    memline.publish(chat(B, user="y"))
    step(memline, Stage.EXTRACT)
    ingest(empty, chat(SECRET, user="resident"))

    assert empty.load(io.StringIO(exported(memline, all_users=True))).users == 2
    empty.drain()

    assert [contents(empty.memories(user=user)) for user in ("x", "y", "resident")] == [[A], [B], [SECRET]]


def test_a_file_that_is_not_a_whole_export_is_refused_with_the_cause(lived_in, empty, tmp_path):
    whole = exported(lived_in)
    lines = [line + "\n" for line in whole.split("\n")[:-1]]
    causes = {
        "": "empty",
        json.dumps(chat(A)): "memline backfill",
        whole[: len(whole) // 2]: "cut off",
        "".join(lines[:-1]): "cut off",
        "".join([*lines[:5], "{oops\n", *lines[5:]]): "line 6 is damaged",
        "".join([*lines[:5], "[1]\n", *lines[5:]]): "line 6 is not a row",
        "".join(line for line in lines if not line.startswith('{"memories"')): "do not fit together",
        whole.replace("MySQL", "Oracle"): "checksum",
        whole.replace('"pinned":true', '"pinned":"very"'): "memories.pinned",
        whole.replace('"version":2', '"version":3'): "upgrade",
        whole.replace("paraphrase-multilingual", "another"): "MEMLINE_EMBEDDING_MODEL",
        whole + whole: "one export at a time",
    }
    files = {text.encode(): cause for text, cause in causes.items()} | {whole.encode("utf-16"): "UTF-8"}

    for data, cause in files.items():
        (tmp_path / "given").write_bytes(data)
        with pytest.raises(InvalidInputError, match=cause):
            empty.load(tmp_path / "given")
        assert everything_stored(empty) == ""

    respaced = "".join(json.dumps(json.loads(line), sort_keys=True) + "\r\n\r\n" for line in lines)
    (tmp_path / "given").write_bytes(respaced.encode("utf-8-sig"))
    assert empty.load(tmp_path / "given").memories == 6


def test_an_old_export_cannot_bring_back_a_forgotten_user(memline):
    memline.remember(SECRET)
    backup = exported(memline)
    memline.forget_user()

    with pytest.raises(InvalidInputError, match="already has"):
        memline.load(io.StringIO(backup))
    assert memline.memories() == []


def test_a_file_is_private_and_never_replaces_the_store(keyless, tmp_path):
    keyless.remember(A)

    keyless.export(tmp_path / "out.jsonl")

    assert (tmp_path / "out.jsonl").stat().st_mode & 0o077 == 0
    for path in (store_of(keyless).name, tmp_path, tmp_path / "missing" / "out.jsonl"):
        with pytest.raises(InvalidInputError):
            keyless.export(path)
    assert contents(keyless.memories()) == [A]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_can_be_run_as_a_formula(claude, open_memline, delimiter):
    memline = open_memline()
    for text in ("=1+1", "+1+2", "-2+3", "@SUM(A1)", "＝1+4", "a;=1+5", "b\t=1+6", 'c\n"=1+7', "上海, plain"):
        memline.remember(text, project="=project", tags=["=tag"])

    sheet = exported(memline, format="csv").removeprefix("\ufeff")

    quoting = csv.QUOTE_MINIMAL if delimiter == "," else csv.QUOTE_NONE
    cells = [
        cell for row in csv.reader(io.StringIO(sheet), delimiter=delimiter, quoting=quoting) for cell in row
    ]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@＝"))]
    assert {"'=1+1", "上海, plain"} <= {row["content"] for row in csv.DictReader(io.StringIO(sheet))}


def test_markdown_shows_text_as_it_is(claude, open_memline):
    memline = open_memline()
    texts = [
        "<img src=x> &amp; **bold**",
        "![a](b) `code`",
        "# Heading",
        "1. first",
        "- - -",
        "a \\ b | ~~c~~",
    ]
    for text in texts:
        memline.remember(text, project="<b>")
    memline.remember("Elsewhere", project="other")

    blocks = MarkdownIt().enable("strikethrough").parse(exported(memline, format="markdown", project="<b>"))

    lines = [[(part.type, part.content) for part in block.children] for block in blocks if block.children]
    assert all([("text", text)] in lines for text in [*texts, "Project <b>: active"])
    assert [("text", "Elsewhere")] not in lines
