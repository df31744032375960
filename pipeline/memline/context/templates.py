"""Picking the template for a kind of request."""

from collections.abc import Mapping

from memline.config.context import Template
from memline.models.embedder import Embedder

_SIMILAR = 0.35


def nearest_template(question: str, templates: Mapping[str, Template], embedder: Embedder) -> str | None:
    """The one with the example most like the question, if any is like it."""
    examples = [(name, example) for name, template in templates.items() for example in template.examples]
    if not examples:
        return None
    vectors = embedder.embed([question, *(example for _, example in examples)])
    similarities = vectors[1:] @ vectors[0]
    return examples[int(similarities.argmax())][0] if similarities.max() >= _SIMILAR else None
