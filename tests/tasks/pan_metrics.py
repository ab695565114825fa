"""The measures of PAN 2020's authorship verification as plug-ins. 0.5 declines to answer."""

from functools import partial

import leaderboard


def outcome(gold, score):
    """True and false positives, false and true negatives, and non-answers."""
    same, yes, no = gold == "true", score > 0.5, score < 0.5
    return same and yes, not same and yes, same and no, not same and no, score == 0.5


def credit(tp, fp, fn, tn, unanswered):
    problems = tp + fp + fn + tn + unanswered
    return (tp + tn) * (1 + unanswered / problems) / problems


share = partial(leaderboard.Metric, statistics=outcome, minimum=0, maximum=1)
c_at_1 = share(name="c_at_1", score=credit)
f1 = share(name="answered_f1", score=lambda tp, fp, fn, tn, u: 2 * tp / (2 * tp + fp + fn))
f_05_u = share(name="f_05_u", score=lambda tp, fp, fn, tn, u: 5 * tp / (5 * tp + fn + u + 4 * fp))
