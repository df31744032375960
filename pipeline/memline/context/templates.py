"""Picking the template for a kind of request."""

from collections.abc import Mapping

from memline.config.context import Template
from memline.models.embedder import Embedder
from memline.text.terms import keywords

_SIMILAR = 0.35
_KEYWORD_BONUS = 0.25


def nearest_template(question: str, templates: Mapping[str, Template], embedder: Embedder) -> str | None:
    """The one with the example most like the question, if any is like it. A keyword brings it nearer."""
    asked = set(keywords(question))

    def nearness(template: Template) -> float:
        vectors = embedder.embed([question, *template.examples])
        terms = (set(keywords(each)) for each in template.keywords)
        bonus = _KEYWORD_BONUS if any(term and term <= asked for term in terms) else 0
        return float((vectors[1:] @ vectors[0]).max()) + bonus

    found = {name: nearness(template) for name, template in templates.items() if template.examples}
    best = max(found, key=found.__getitem__, default=None)
    return best if best and found[best] >= _SIMILAR else None
