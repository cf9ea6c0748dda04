"""The clean rows that the awkward inputs disturb, and what each estimator makes of them."""

from functools import cache

from support.awkward_inputs import baseline
from support.estimators import labels_for, make, outcome

BASELINE = baseline()[0]
LABELS = labels_for(BASELINE)


@cache
def control(kind):
    return outcome(make(kind), BASELINE, LABELS)
