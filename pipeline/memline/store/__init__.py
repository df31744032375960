"""The only package that knows SQL. Functions take a connection from `Database`."""

from sqlalchemy import Connection

__all__ = ["Connection"]
