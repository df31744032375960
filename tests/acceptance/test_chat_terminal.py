"""`memline chat` at a real terminal."""

import os
import select
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.chats import contents
from tests.support.processes import COMMAND
from tests.support.servers import eventually

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")

CTRL_C, CTRL_D, LEFT = "\x03", "\x04", "\x1b[D"
# Ctrl-C becomes a signal only for a process that has made the terminal its own, and a test run
# in the background would pass on that the signal is ignored.
OWNING = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.login_tty(0)
os.execv(sys.argv[1], sys.argv[1:])
"""


class Terminal:
    def __init__(self, screen, process):
        self._screen, self._unread, self.process = screen, "", process

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def until(self, text):
        """What is shown from here up to the text."""

        def shown():
            if text not in self._unread and select.select([self._screen], [], [], 0)[0]:
                self._unread += os.read(self._screen, 65536).decode(errors="replace")
            return text in self._unread

        eventually(shown)
        before, _, self._unread = self._unread.partition(text)
        return before


@contextmanager
def terminal(*arguments):
    screen, line = os.openpty()
    command = [COMMAND[0], "-S", "-c", OWNING, *COMMAND, *arguments]
    try:
        with subprocess.Popen(command, stdin=line, env=os.environ | {"TERM": "xterm"}) as process:
            try:
                yield Terminal(screen, process)
            finally:
                process.kill()
    finally:
        os.close(screen)
        os.close(line)


def test_a_person_edits_a_line_stops_a_reply_and_leaves_with_ctrl_d(claude, open_memline):
    claude.fault = lambda body: "hang" if "Slowly" in str(body) else None
    with terminal("chat") as screen:
        screen.until("Ctrl-D or /exit")
        screen.until("> ")
        screen.type("Slowly now.\n")
        eventually(lambda: claude.requests)
        screen.type(CTRL_C)
        screen.until("stopped; that message is not part of the chat")

        screen.until("> ")
        screen.type(f"half a thought{CTRL_C}")
        screen.until("Ctrl-D or /exit")
        screen.until("> ")
        screen.type(f"My editor is .{LEFT}Helix\n")
        screen.until("Noted.")

        screen.until("> ")
        screen.type(CTRL_D)
        assert screen.until("Remembering this chat").endswith("\n")
        assert screen.process.wait(90) == 0

    assert [each["content"] for each in claude.requests_for("chat")[-1]["messages"]] == [
        "My editor is Helix."
    ]
    assert contents(open_memline().memories()) == ["My editor is Helix."]
