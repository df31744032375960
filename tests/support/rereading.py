"""Importing a history a second time."""

from memline.domain.events import Conversation
from memline.ingest.intake import Intake


def publish_again(memline, event):
    """As a backfill does when it is told to read known messages afresh."""
    return Intake(memline._runtime, Conversation.parse(event), again_through=2**62).commit()
