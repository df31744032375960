"""A second opinion on the best excerpts, from a model that reads each together with the question."""

import re

import numpy as np

from memline.config.history import RERANKER
from memline.domain.history import Excerpt
from memline.errors import UnavailableError
from memline.index.arrays import Scores
from memline.models.classifier import PairClassifier
from memline.recall.history.question import HistoryQuestion
from memline.recall.history.shortlist import Shortlist
from memline.recall.history.signals import best_of, nearby
from memline.runtime.parts import Runtime
from memline.store.history import excerpt_rows
from memline.text.excerpts import without_markup
from memline.text.words import clip

_READ = 36
# Fewer than this are all shown anyway, and no model is worth loading for their order.
_FEWEST = 9
_FEWEST_TERMS = 2
_QUESTION_CHARACTERS = 300
_TOPIC_CHARACTERS = 100
# Each is for one of the model's logits.
_OWN = 0.3
_JUST_BEFORE = 0.05
_CONVERSATION = 0.15
# Its low logits say nothing, so they count from this quantile.
_FLOOR = 0.3

_BEYOND_LATIN = re.compile(r"(?![\u0000-\u024f])[^\W\d]")


class Reranker:
    def __init__(self, runtime: Runtime) -> None:
        settings = runtime.settings
        self._runtime = runtime
        self._wanted = settings.rerank
        self._model = PairClassifier(RERANKER, settings.model_cache, settings.model_threads)

    def scores(self, user: str, question: HistoryQuestion, listed: Shortlist) -> Scores:
        """The model knows English. What it cannot read keeps its place among what it can."""
        if not self._wanted or len(question.terms) < _FEWEST_TERMS or not _is_readable(question.text):
            return listed.scores
        best = listed.best(listed.scores, _READ)
        rows = [row for row in best if _is_readable(listed.excerpts[row].text)]
        # While vectors are still to come, a search must not wait for models.
        if len(rows) < _FEWEST or np.isnan(listed.found.cosines).all():
            return listed.scores
        asked = clip(question.text, _QUESTION_CHARACTERS)
        passages = self._passages(user, [listed.excerpts[row] for row in rows])
        try:
            logits = self._model.logits([(asked, passage) for passage in passages])[:, 0]
        except UnavailableError as error:
            from memline.telemetry.logs import log

            log.warning("searches are not reranked", reason=str(error))
            self._wanted = False
            return listed.scores
        own = np.zeros_like(listed.scores)
        own[rows] = (logits - np.quantile(logits, _FLOOR)).clip(min=0)
        # An unread excerpt gets the opinion that would go with its place.
        for row in set(best) - set(rows):
            own[row] = np.quantile(own[rows], 1 - best.index(row) / len(best))
        scores: Scores = (
            listed.scores
            + _OWN * own
            + _JUST_BEFORE * nearby(listed.found, own, 3, after=False)
            + _CONVERSATION * best_of(listed.found.conversations, own)
        )
        return scores

    def _passages(self, user: str, excerpts: list[Excerpt]) -> list[str]:
        """Each behind its conversation's topic, which an excerpt takes for granted."""
        with self._runtime.database.read() as connection:
            topics = excerpt_rows.topics(connection, user, {each.conversation_id for each in excerpts})
        passages = []
        for excerpt in excerpts:
            text = without_markup(excerpt.text)
            topic = clip(without_markup(topics.get(excerpt.conversation_id, "")), _TOPIC_CHARACTERS)
            passages.append(text if topic.rstrip("…") in text else f"{topic}: {text}")
        return passages


def _is_readable(text: str) -> bool:
    return 10 * len(_BEYOND_LATIN.findall(text)) < len(text)
