"""Importing a history a second time."""

from memline.domain.events import Conversation
from memline.ingest.intake import Intake
from tests.support.inside import runtime_of


def publish_again(memline, event):
    """As a backfill does when it is told to read known messages afresh."""
    return Intake(runtime_of(memline), Conversation.parse(event), again_through=2**62).commit()
