"""The base of the methods that scale a whole matrix of dissimilarities."""

from typing import Annotated

import numpy as np
from sklearn.utils import Tags

from manifold_fast._base.embedder import Embedder
from manifold_fast._graph.dissimilarities import Dissimilarities
from manifold_fast._graph.inverse import inverse_map
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import Data, FloatArray, Shape


class DissimilarityEmbedder(Embedder):
    """A method that keeps its training rows as `Dissimilarities`, and sets ``embedding_``."""

    embedding_: Annotated[FloatArray, Shape("rows", "components")]
    _training: Dissimilarities

    _reads_only_distances = True

    def _computed_on_demand(self) -> set[str]:
        return {"dissimilarity_matrix_"}

    @property
    def dissimilarity_matrix_(self) -> FloatArray:
        return self._training.matrix

    def inverse_transform(self, X: Data) -> Data:
        """Return the rows that coordinates stand for: local means of the training rows."""
        with self._inverting(X) as coordinates:
            training = self._training
            layout = NeighborSearch(np.ascontiguousarray(self.embedding_), Metric())
            return inverse_map(coordinates, layout, training.rows, training.metric, self._table)

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.metric != "precomputed"
        return tags
