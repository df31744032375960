"""From the heads' chances to a verdict. Retiring or merging a true memory is the worst error."""

from memline.backends.local.judge import limits
from memline.backends.local.judge.heads import Chances
from memline.backends.local.judge.parties import about_different_people
from memline.backends.local.judge.surface import Surface
from memline.domain.verdicts import Relation, Verdict

# Chances that the two statements do not simply coexist, chosen on the cross-validation.
WORTH_READING = 0.03
# The less the words have in common, the more often the heads are wrong.
SURE_OF_ONE_MATTER, SURE_WITH_A_WORD, SURE_WITHOUT = 0.7, 0.8, 0.92
# Any long statement on the same topic looks a little like a refinement.
SURE_OF_REFINEMENT = 0.85
# With this chance of a new value, a merge might hide it.
DOUBTFUL_MERGE = 0.15
# Chances of a replacement, for statements that share a word and for those that do not.
WORTH_ASKING = 0.1
WORTH_ASKING_ANYWAY = 0.3

SEPARATE = Verdict(Relation.COEXISTS, "They say different things, and both can hold.")
_UNSURE = Verdict(Relation.COEXISTS, "The later one may be a new value for the same thing.", unsure=True)
_REPLACES = Verdict(Relation.REPLACES, "The later one gives a new value for the same thing.")
_REPEATS = Verdict(Relation.REPEATS, "They say the same thing.")
_LATER_SAYS_MORE = Verdict(Relation.REFINES, "The later one adds detail.", specific="later")
_EARLIER_SAYS_MORE = Verdict(Relation.REFINES, "The earlier one has more detail.", specific="earlier")


def worth_reading(chances: Chances, earlier: Surface, later: Surface) -> bool:
    return 1 - chances.coexists >= WORTH_READING or limits.may_be_its_upgrade(earlier, later)


def decide(chances: Chances, earlier: Surface, later: Surface) -> Verdict:
    if about_different_people(earlier, later) or limits.separate_events(earlier, later):
        return SEPARATE
    if limits.merely_chat(earlier, later) and chances.replaces >= WORTH_ASKING:
        return SEPARATE
    if 1 - chances.coexists >= _sure(earlier, later):
        if chances.replaces >= (1 - chances.coexists) / 2:
            return _REPLACES if limits.may_replace(earlier, later) else _UNSURE
        if chances.replaces < DOUBTFUL_MERGE and (merge := _merge(chances, earlier, later)):
            return merge if limits.may_merge(earlier, later) else _UNSURE
    least = WORTH_ASKING if earlier.terms & later.terms else WORTH_ASKING_ANYWAY
    suspect = limits.recounted(earlier, later) or limits.may_be_its_upgrade(earlier, later)
    return _UNSURE if chances.replaces >= least or suspect else SEPARATE


def _sure(earlier: Surface, later: Surface) -> float:
    if limits.same_matter(earlier, later) or limits.renumbered(earlier, later):
        return SURE_OF_ONE_MATTER
    return SURE_WITH_A_WORD if limits.share_a_word(earlier, later) else SURE_WITHOUT


def _merge(chances: Chances, earlier: Surface, later: Surface) -> Verdict | None:
    """The words say which side has more where they can, so that the general never repeats the specific."""
    if limits.unrelated_orders(earlier, later):
        return None
    earlier_more, later_more = limits.says_more(earlier, later), limits.says_more(later, earlier)
    if earlier_more == later_more:
        if chances.repeats >= max(chances.earlier_says_more, chances.later_says_more):
            apart = limits.own_words(earlier, later) + limits.own_words(later, earlier)
            return _REPEATS if apart <= limits.MOST_BETWEEN_REPEATS else None
        later_more = chances.later_says_more > chances.earlier_says_more
    general, specific = (earlier, later) if later_more else (later, earlier)
    chance = chances.repeats + (chances.later_says_more if later_more else chances.earlier_says_more)
    if (
        chance < SURE_OF_REFINEMENT
        or limits.own_words(general, specific) > limits.MOST_LOST_TO_A_REFINEMENT
        or limits.own_names(general, specific)
    ):
        return None
    return _LATER_SAYS_MORE if later_more else _EARLIER_SAYS_MORE
