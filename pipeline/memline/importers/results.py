"""What reading gives. `where` names the file and, where it helps, the line."""

from dataclasses import dataclass

from memline.domain.events import Conversation

# Reasons for skipping are fixed phrases, so that a summary can count them.
BEFORE_SINCE = "ended before --since"
DO_NOT_REMEMBER = "marked do-not-remember"
EMPTY_FILE = "empty file"
EMPTY_FOLDER = "empty folder"
NO_TYPED_MESSAGE = "no typed message"
SIDE_FILE = "not a chat file"
SUBAGENT = "subagent transcript"
UNKNOWN_RECORD = "unknown record"


@dataclass(frozen=True)
class Found:
    conversation: Conversation
    where: str


@dataclass(frozen=True)
class Skipped:
    """Nothing to import here, and nothing wrong."""

    where: str
    reason: str


@dataclass(frozen=True)
class Failed:
    """Something could not be read. The reason names the cause and its fix, and quotes no conversation."""

    where: str
    reason: str


Result = Found | Skipped | Failed
