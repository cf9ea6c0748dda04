"""The class hierarchy stays shallow enough to read."""

from support.estimators import each_estimator


def longest_chain(kind):
    """The most classes of this package on any path from ``kind`` up to scikit-learn's."""
    ours = [base for base in kind.__bases__ if base.__module__.startswith("manifold_fast.")]
    return max(([base, *longest_chain(base)] for base in ours), key=len, default=[])


@each_estimator
def test_at_most_three_of_our_classes_lie_between_an_estimator_and_base_estimator(kind):
    assert 1 <= len(longest_chain(kind)) <= 3, longest_chain(kind)
