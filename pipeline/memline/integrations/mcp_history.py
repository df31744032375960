"""The MCP server's tools for past conversations."""

from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from memline import Excerpt, KeptConversation, KeptMessage
from memline.integrations.mcp_tools import Tools, block, explained
from memline.text.clock import day_of
from memline.text.words import clip

_ASKED_FOR_CHARACTERS = 20_000
_NEIGHBOUR_CHARACTERS = 1_500

Since = Annotated[str | None, Field(description="An ISO 8601 date or time: only from then on.")]
Until = Annotated[str | None, Field(description="An ISO 8601 date or time: only up to and including then.")]


class HistoryTools(Tools):
    def search_history(
        self,
        query: Annotated[
            str, Field(description="A question, an error message or an identifier, in any language.")
        ],
        limit: Annotated[int, Field(ge=1, le=30, description="The most excerpts to return.")] = 8,
        since: Since = None,
        until: Until = None,
    ) -> str:
        """Search the text of earlier conversations, both the user's words and the assistant's. Use it
        when the user refers to past work, asks why something broke or was chosen or how it was run, or
        when you meet an error that may have been solved before. Returns dated excerpts, best first. They
        show what was said then, which may no longer hold. `read_conversation` reads on around one.
        """
        if not query.strip():
            raise ToolError("the query is empty; give a question or a few keywords")
        with explained():
            found = self._memline.search(
                query,
                user=self._user,
                project=self._project,
                limit=limit,
                since=since or None,
                until=until or None,
            )
        return block(map(self._excerpt_line, found)) if found else "Nothing in history matches that."

    def list_conversations(
        self,
        limit: Annotated[int, Field(ge=1, le=50, description="The most conversations to return.")] = 10,
        since: Since = None,
        until: Until = None,
    ) -> str:
        """List earlier conversations, newest first, each with what was asked, how it ended and what is
        still open. Use it when the user asks what was worked on in some period, or wants to pick up where
        they left off.
        """
        with explained():
            listed = self._memline.conversations(
                user=self._user, project=self._project, limit=limit, since=since or None, until=until or None
            )
        lines = [line for each in listed for line in (self._heading(each), *_handoff_lines(each))]
        return block(lines) if listed else "History has no conversation there."

    def read_conversation(
        self,
        conversation_id: Annotated[
            str, Field(description="As `search_history` or `list_conversations` gave it.")
        ],
        around: Annotated[
            str | None, Field(description="A message's id. Without it, you get the conversation's end.")
        ] = None,
        before: Annotated[int, Field(ge=0, le=20, description="How many earlier messages to add.")] = 3,
        after: Annotated[int, Field(ge=0, le=20, description="How many later messages to add.")] = 3,
    ) -> str:
        """Read one message of an earlier conversation with those around it. Use it when an excerpt is
        promising but stops short, or to see what came of it. Long neighbours are cut off; to read one
        whole, or to read further, call again with its id.
        """
        with explained():
            if not around:
                around = self._memline.conversation(conversation_id, user=self._user).messages[-1].message_id
            kept = self._memline.conversation(
                conversation_id, user=self._user, around=around, before=before, after=after
            )
        if self._project and kept.project not in (None, self._project):
            raise ToolError("there is no conversation with that id here; `search_history` gives ids")
        lines = [_message_line(each, whole=each.message_id.startswith(around)) for each in kept.messages]
        return block([self._heading(kept), f"({kept.earlier} earlier)", *lines, f"({kept.later} later)"])

    def _excerpt_line(self, excerpt: Excerpt) -> str:
        notes = [day_of(excerpt.said_at), excerpt.name or excerpt.role, *self._about(excerpt)]
        return f"- ({', '.join(notes)}, message {excerpt.message_id}) {excerpt.text}"

    def _heading(self, kept: KeptConversation) -> str:
        return f"- {day_of(kept.ended_at)}, {', '.join(self._about(kept))}, {kept.message_count} messages"

    def _about(self, place: Excerpt | KeptConversation) -> list[str]:
        notes = [f"conversation {place.conversation_id}"]
        if place.title:
            notes.append(f'"{place.title}"')
        if place.project not in (None, self._project):
            notes.append(f"project {place.project}")
        return notes


def _handoff_lines(kept: KeptConversation) -> list[str]:
    return [f"{label}: {text}" for label, text in kept.handoff.labelled()]


def _message_line(message: KeptMessage, *, whole: bool) -> str:
    text = clip(message.text, _ASKED_FOR_CHARACTERS if whole else _NEIGHBOUR_CHARACTERS)
    return (
        f"- ({day_of(message.said_at)}, {message.name or message.role}, message {message.message_id}) {text}"
    )
