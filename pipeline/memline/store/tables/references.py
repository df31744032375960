"""What a user loads for context to draw on: entities, and digests of documents.

`scope` is the project, or an empty string. Where there is a vector, it is that of `content`.
"""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text

from memline.store.tables import metadata
from memline.store.types import RowNumber, Time, Vector


def _document_reference() -> Column[int]:
    target = ForeignKey("documents.id", ondelete="CASCADE")
    return Column("document_id", RowNumber, target, nullable=False, index=True)


entities = Table(
    "entities",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("scope", Text, nullable=False),
    # The name, normalised, so that loading it again in another case replaces it.
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    # The name as it is looked for in a question.
    Column("phrase", Text, nullable=False),
    # The name, a colon and a space, and the description.
    Column("content", Text, nullable=False),
    Column("vector", Vector, nullable=False),
    Index(None, "user_id", "scope", "key", unique=True),
)

documents = Table(
    "documents",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    # A keyed hash of the text and back end, so that adding it again costs no model call.
    Column("digest", Text, nullable=False),
    Column("added_at", Time, nullable=False),
    # The summary.
    Column("content", Text, nullable=False),
    Column("vector", Vector, nullable=False),
    Index(None, "user_id", "scope", "key", unique=True),
)

conclusions = Table(
    "conclusions",
    metadata,
    Column("id", RowNumber, primary_key=True),
    _document_reference(),
    Column("number", Integer, nullable=False),
    Column("passages", JSON, nullable=False),
    Column("content", Text, nullable=False),
    Column("vector", Vector, nullable=False),
)

# Only those that a conclusion rests on are kept.
passages = Table(
    "passages",
    metadata,
    Column("id", RowNumber, primary_key=True),
    _document_reference(),
    Column("number", Integer, nullable=False),
    Column("content", Text, nullable=False),
    Column("vector", Vector, nullable=False),
)
