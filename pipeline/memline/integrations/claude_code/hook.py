"""`memline hook`: one payload in, at most one JSON object out, and exit status 0 whatever happens."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple, NoReturn

from memline.config.home import DEFAULT_HOOK_SECONDS, DEFAULT_USER, find_home, unchecked_setting
from memline.errors import ConfigError, InvalidInputError, MemlineError, UnavailableError
from memline.importers.entry_points import is_program
from memline.integrations.claude_code.state import ONE_PROJECT, Handover, State, Visit
from memline.integrations.environment import seal

START, PROMPT, COMPACT, END = EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "SessionEnd")

# Neither a module in the person's project nor their PYTHON* variables may change what is run.
PYTHON = (sys.executable, "-E", "-P")

_COLLECTOR = "memline.integrations.claude_code.collector"
_YES = ("1", "on", "t", "true", "y", "yes")
_SERVER_SHARE = 1 / 6
_NOTICE_SHARE = 1 / 2


class Payload(NamedTuple):
    event: str
    session_id: str
    transcript: Path | None
    cwd: str
    prompt: str
    source: str


def main() -> NoReturn:
    """Exit status 2 would erase the person's prompt, and stray output would reach the model."""
    hook = None
    try:
        # The process lives for under a second, most of it spent importing. Collecting would add a third.
        gc.disable()
        output = _take_standard_output()
        hook = _Hook(State(find_home()), output, is_program(os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")))
        seal(find_home())
        hook.run()
    except BaseException as error:  # noqa: BLE001 - logged for `memline status`
        if hook:
            hook.log(error)
    finally:
        # Waits for no thread that is stuck in a frozen store or server.
        os._exit(0)


def parse(data: bytes) -> Payload:
    try:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not isinstance(fields.get("hook_event_name"), str):
        raise InvalidInputError('standard input was not a JSON object with a "hook_event_name"')
    event, session_id, transcript, cwd, prompt, source = (
        value if isinstance(value := fields.get(name), str) else ""
        for name in ("hook_event_name", "session_id", "transcript_path", "cwd", "prompt", "source")
    )
    path = Path(transcript).expanduser().absolute() if transcript else None
    return Payload(event, session_id or transcript, path, cwd, prompt, source)


class _Hook:
    def __init__(self, state: State, output: int, scripted: bool) -> None:
        self._state = state
        self._output = output
        self._scripted = scripted
        self._event = "hook"

    def run(self) -> None:
        payload = parse(sys.stdin.buffer.read())
        if payload.event not in EVENTS:
            return
        self._event = payload.event
        if payload.event in (COMPACT, END):
            self._hand_over(payload)
            return
        try:
            if not self._scripted or self._injects_into_scripts():
                self._inject(payload)
        finally:
            if payload.event == START:
                self._start_collector()

    def log(self, error: BaseException) -> None:
        from memline.telemetry import hook_log

        hook_log.record(self._state.home, self._event, hook_log.describe(error))

    def _hand_over(self, payload: Payload) -> None:
        if payload.transcript is None:
            raise InvalidInputError('the payload had no "transcript_path"')
        try:
            user = self._user()
        except ConfigError:
            user = ""  # The collector works it out once the settings are mended.
        self._state.hand_over(Handover(str(payload.transcript), user))
        self._start_collector()

    def _inject(self, payload: Payload) -> None:
        from memline.context.deadline import Deadline
        from memline.integrations.claude_code.injection import Asker

        user, seconds = self._user(), self._seconds()
        # After a compaction or a clear, what was injected has left the model's view.
        afresh = payload.event == START and payload.source != "resume"
        known = None if afresh else self._state.visit(payload.session_id)
        shown = known.shown if known else []
        visit = Visit(str(payload.transcript) if payload.transcript else None, user, shown)
        if visit != known:
            self._save(payload, visit)
        if payload.event == START and known:
            self._print("", self._notice(payload))
            return
        asker = Asker(self._state.home, seconds * _SERVER_SHARE, self.log)
        prompt = payload.prompt if payload.event == PROMPT else None
        try:
            injection = Deadline(seconds).run(
                lambda: asker.ask(prompt, user=user, cwd=payload.cwd, exclude=shown)
            )
        except TimeoutError:
            raise UnavailableError(
                f"no memories were injected: the store did not answer in {seconds:g} s (MEMLINE_HOOK_SECONDS)"
            ) from None
        self._print(injection.text, self._notice(payload))
        if injection.text:
            self._save(payload, visit._replace(shown=[*shown, *injection.ids]))

    def _notice(self, payload: Payload) -> str:
        from memline.context.deadline import Deadline
        from memline.integrations.claude_code.notices import paused_work

        if payload.event != START or payload.source == "compact":
            return ""
        try:
            return Deadline(self._seconds() * _NOTICE_SHARE).run(lambda: paused_work(self._state.home))
        except TimeoutError:
            return ""
        except MemlineError as error:
            self.log(error)
            return ""

    def _save(self, payload: Payload, visit: Visit) -> None:
        if payload.session_id:
            self._state.save_visit(payload.session_id, visit)
        if payload.transcript:
            self._state.watch(payload.transcript.parent, ONE_PROJECT, visit.user)

    def _print(self, text: str, notice: str) -> None:
        """The model reads `text`, and the person reads `notice`."""
        answer: dict[str, object] = {"systemMessage": notice} if notice else {}
        if text:
            answer["hookSpecificOutput"] = {"hookEventName": self._event, "additionalContext": text}
        if not answer:
            return
        with os.fdopen(self._output, "w", encoding="ascii") as output:
            output.write(json.dumps(answer) + "\n")

    def _user(self) -> str:
        return unchecked_setting(self._state.home, "user", DEFAULT_USER)

    def _injects_into_scripts(self) -> bool:
        return unchecked_setting(self._state.home, "hook_scripts", False).lower() in _YES

    def _seconds(self) -> float:
        try:
            return float(unchecked_setting(self._state.home, "hook_seconds", DEFAULT_HOOK_SECONDS))
        except ValueError:
            raise ConfigError("setting hook_seconds (MEMLINE_HOOK_SECONDS) must be a number") from None

    def _start_collector(self) -> None:
        """It shares no pipe, terminal, process group or working folder with Claude Code."""
        import subprocess

        subprocess.Popen(
            [*PYTHON, "-m", _COLLECTOR],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=self._state.path("."),
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )


def _take_standard_output() -> int:
    """Keep the real one for the answer, and send whatever a library prints to nowhere."""
    output, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    return output
