"""Publish a conversation from an application.

    python examples/publish_python.py

This loads no model. Workers, `memline serve` or a call to `drain` turn it into memories.
"""

from memline import Memline

event = {
    "conversation_id": "example-python",
    "user": "u1",
    "project": "shop",
    "messages": [
        {"id": "m1", "role": "user", "content": "We're going with PostgreSQL for the orders database."},
        {"id": "m2", "role": "assistant", "content": "I'll write the schema for PostgreSQL."},
    ],
}

# Keep one Memline for the life of the application. Threads may share it.
with Memline() as memline:
    # Send the whole conversation so far, as often as you like: only new messages are read.
    receipt = memline.publish(event)
    print(f"Stored as event {receipt.event_id}. New messages: {receipt.new_messages}")
