"""Removing secrets from text before it is stored, logged or sent to a model.

Every pattern starts at a boundary or is bounded, so that time is linear in the length of the text.
"""

from memline.text.redaction.editions import redact, redact_id
from memline.text.redaction.mark import REDACTED

__all__ = ["REDACTED", "redact", "redact_id"]
