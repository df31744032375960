"""Closed streams, full disks and other encodings get a message, and never a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run, run_json
from tests.support.processes import COMMAND

LATIN_1 = b"caf\xe9".decode(errors="surrogateescape")


@pytest.fixture
def store(claude, open_memline):
    memline = open_memline()
    memline.remember("我对花生过敏")
    return memline


def writing_to(output, *arguments):
    """Python's own last flush is part of what is checked, so this takes a process."""
    done = subprocess.run([*COMMAND, *arguments], stdout=output, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["publish", "-"], "no events"), (["import", "-"], "it is empty"), (["forget", "--all"], "--yes")],
)
def test_closed_standard_input_is_empty(arguments, message):
    assert message in run(*arguments, stdin=None, expect=1).stderr


def test_an_answer_in_another_encoding_is_a_no():
    assert "nothing was forgotten" in run("forget", "--all", stdin=b"s\xed\n", expect=1).stderr


def test_text_that_the_terminal_cannot_show_is_escaped(store):
    assert "\\u82b1\\u751f" in run("list", encoding="latin-1").stdout


@pytest.mark.parametrize("command", [["remember"], ["edit", "abcd"], ["edit", "abcd", "--reason"]])
def test_an_argument_that_could_not_be_decoded_is_not_stored_damaged(command):
    assert "UTF-8" in run(*command, f"I like {LATIN_1}", expect=2).stderr


def test_a_file_name_in_another_encoding_is_reported_in_json(tmp_path):
    [failure] = run_json("backfill", tmp_path / LATIN_1, expect=1)["unreadable"]

    assert failure["where"].endswith("caf\ufffd")


def test_a_home_under_an_unknown_user_is_named():
    assert "MEMLINE_HOME" in run("list", expect=1, MEMLINE_HOME="~no-such-user/memline").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_an_export_to_a_full_disk_does_not_claim_to_be_done(store):
    with Path("/dev/full").open("w") as full:
        status, said = writing_to(full, "export", "--format", "csv")

    assert (status, said) == (1, "memline: [Errno 28] No space left on device\n")


def test_an_export_ends_quietly_when_its_reader_has_gone(store):
    store.remember("Its rows are longer than a pipe's buffer: " + "花生" * 900)
    reader, writer = os.pipe()
    os.close(reader)

    with os.fdopen(writer, "w") as pipe:
        assert writing_to(pipe, "export") == (1, "")


def test_ctrl_c_while_the_command_is_still_starting_is_quiet():
    program = (
        "import signal, sys; from memline.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.addaudithook(lambda event, given: event == 'import' and given[0] == 'typer'"
        " and signal.raise_signal(signal.SIGINT)); main()"
    )

    done = subprocess.run([sys.executable, "-c", program, "list"], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (130, "")
