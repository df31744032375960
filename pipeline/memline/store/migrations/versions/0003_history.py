"""History: conversations, their messages, and excerpts with a full-text index."""

import sqlalchemy as sa
from alembic import op

from memline.store.types import RowNumber, Time

revision = "0003"
down_revision = "0002"

# Triggers keep the index true, whether rows are written, copied, imported or deleted along with others.
_SQLITE_INDEX = (
    """CREATE VIRTUAL TABLE excerpt_index USING fts5(
        terms, content=excerpts, content_rowid=id, tokenize=ascii, detail=none, columnsize=0
    )""",
    """CREATE TRIGGER excerpt_added AFTER INSERT ON excerpts BEGIN
        INSERT INTO excerpt_index (rowid, terms) VALUES (new.id, new.terms);
    END""",
    """CREATE TRIGGER excerpt_deleted AFTER DELETE ON excerpts BEGIN
        INSERT INTO excerpt_index (excerpt_index, rowid, terms) VALUES ('delete', old.id, old.terms);
    END""",
)
_POSTGRESQL_INDEX = (
    "CREATE INDEX excerpt_index ON excerpts USING gin (array_to_tsvector(string_to_array(terms, ' ')))",
)


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", RowNumber, nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text()),
        sa.Column("partial", sa.Boolean(), nullable=False),
        sa.Column("stored_at", Time, nullable=False),
        sa.Column("project", sa.Text()),
        sa.Column("started_at", Time, nullable=False),
        sa.Column("ended_at", Time, nullable=False),
        sa.Column("message_count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_conversations"),
    )
    op.create_index(
        "ix_conversations_user_id_conversation_id",
        "conversations",
        ["user_id", "conversation_id"],
        unique=True,
    )
    op.create_index("ix_conversations_user_id_ended_at", "conversations", ["user_id", "ended_at"])
    op.create_table(
        "messages",
        sa.Column("id", RowNumber, nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("conversation", RowNumber, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("message_id", sa.Text()),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("project", sa.Text()),
        sa.Column("said_at", Time, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation"], ["conversations.id"], name="fk_messages_conversation", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_messages"),
    )
    op.create_index("ix_messages_user_id_key", "messages", ["user_id", "key"], unique=True)
    op.create_index("ix_messages_conversation_position", "messages", ["conversation", "position"])
    op.create_table(
        "excerpts",
        sa.Column("id", RowNumber, nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("message", RowNumber, nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("words", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("due_at", Time),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["message"], ["messages.id"], name="fk_excerpts_message", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_excerpts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_excerpts_message", "excerpts", ["message"])
    op.create_index("ix_excerpts_user_id_id", "excerpts", ["user_id", "id"])
    awaiting = sa.text("due_at IS NOT NULL")
    op.create_index(
        "ix_excerpts_awaiting",
        "excerpts",
        ["id", "user_id", "due_at"],
        sqlite_where=awaiting,
        postgresql_where=awaiting,
    )
    op.create_index("ix_tombstones_user_id_said_at", "tombstones", ["user_id", "said_at"])
    for statement in _SQLITE_INDEX if op.get_bind().dialect.name == "sqlite" else _POSTGRESQL_INDEX:
        op.execute(statement)
