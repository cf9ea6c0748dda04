"""How accurate a neighbour search has to be."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from manifold_fast._types import Count, Range, Share

Recall: TypeAlias = Annotated[float, Range(0, 1, open_low=True)]
#: The ``recall`` parameter of an embedder.
AutoRecall: TypeAlias = Recall | Literal["auto"]

DEFAULT_RECALL = 0.99
# Below this many rows, exact search takes a few hundredths of a second.
_MIN_APPROXIMATE_ROWS = 20_000
# With fewer rows than this for each neighbour, listing the neighbours is most of the work.
_MIN_ROWS_PER_NEIGHBOR = 100


@dataclass(frozen=True)
class Accuracy:
    """The share of the true neighbours that a search must find. The default is exact search."""

    recall: Recall = 1.0
    #: If given, the recall applies to this many of the nearest neighbours only.
    n_nearest: Count | None = None
    exact_if_small: bool = True
    #: A higher recall, which a graph is brought towards for as long as that is cheap.
    aim: Share | None = None

    def is_exact(self, n_rows: int, n_neighbors: int) -> bool:
        """Whether a search of this size must be, or may as well be, exact."""
        is_small = n_rows < max(_MIN_APPROXIMATE_ROWS, _MIN_ROWS_PER_NEIGHBOR * n_neighbors)
        return self.recall == 1 or n_neighbors == n_rows or (self.exact_if_small and is_small)

    def of_search(self, n_neighbors: int, is_graph: bool) -> tuple[float, float, int]:
        """The recall and the aim of a search, and how many of the nearest they apply to.

        Symmetrising and averaging hide a graph's misses. A new row has only its own neighbours, so
        it gets the default recall at least.
        """
        if not is_graph:
            recall = max(self.recall, DEFAULT_RECALL)
            return recall, recall, n_neighbors
        n_nearest = min(self.n_nearest or n_neighbors, n_neighbors)
        return self.recall, max(self.recall, self.aim or 0), n_nearest


EXACT = Accuracy()
#: What ``neighbor_graph`` does by default.
NEARLY_EXACT = Accuracy(DEFAULT_RECALL)
#: A map by negative sampling keeps as many neighbours from this recall as from an exact graph.
#: More makes its clusters a little cleaner, and is nearly free on all but the hardest data.
FOR_NEGATIVE_SAMPLING = Accuracy(0.85, aim=DEFAULT_RECALL)
#: Gaussian affinities need the nearest neighbours, and give the farther ones little weight.
FOR_GAUSSIAN_AFFINITIES = Accuracy(0.88, n_nearest=30, aim=0.995)


def requested_accuracy(exact: bool | Literal["auto"], recall: float = DEFAULT_RECALL) -> Accuracy:
    """The accuracy that the ``exact`` and ``recall`` of `neighbor_graph` ask for."""
    if exact == "auto":
        return Accuracy(float(recall))
    return EXACT if exact else Accuracy(float(recall), exact_if_small=False)
