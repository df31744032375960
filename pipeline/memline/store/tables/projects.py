"""How a folder or a former name leads to a project. Every other table holds the project's name."""

from sqlalchemy import Column, Table, Text

from memline.store.tables import metadata

project_marks = Table(
    "project_marks",
    metadata,
    Column("user_id", Text, primary_key=True),
    # A keyed hash, so the store holds no remote's address. A mark leads to one project.
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("project", Text, nullable=False),
    Column("place", Text, nullable=False),
)
