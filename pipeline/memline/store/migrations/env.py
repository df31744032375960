"""Alembic's entry point. `schema.py` passes a connection that is already in a transaction."""

from alembic import context

from memline.store.tables import whole_schema

context.configure(
    connection=context.config.attributes["connection"], target_metadata=whole_schema(), transactional_ddl=True
)
context.run_migrations()
