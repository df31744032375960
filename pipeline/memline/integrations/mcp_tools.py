"""What the MCP server's tools share: their reach, and how they answer and fail."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mcp.server.mcpserver.exceptions import ToolError

from memline import Memline
from memline.errors import MemlineError
from memline.text import injected
from memline.text.redaction import redact


class Tools:
    """A subclass's docstrings and field descriptions are what the model reads."""

    def __init__(self, memline: Memline, user: str, project: str | None) -> None:
        self._memline = memline
        self._user = user
        self._given_project = project

    @property
    def _project(self) -> str | None:
        """Asked each time, because a project can be renamed while the server runs."""
        return self._memline.project_name(self._given_project, user=self._user)


def block(lines: Iterable[str]) -> str:
    return injected.wrap("\n".join(map(injected.inert, lines)))


@contextmanager
def explained() -> Iterator[None]:
    """Only a `ToolError`'s text reaches the client."""
    try:
        yield
    except MemlineError as error:
        raise ToolError(injected.inert(redact(str(error)))) from None
