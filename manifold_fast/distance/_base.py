"""The base of the methods that scale a whole matrix of dissimilarities."""

from typing import Annotated

from manifold_fast._base.embedder import Embedder
from manifold_fast._graph.dissimilarities import Dissimilarities
from manifold_fast._types import FloatArray, Shape


class DissimilarityEmbedder(Embedder):
    embedding_: Annotated[FloatArray, Shape("rows", "components")]
    _training: Dissimilarities

    _reads_only_distances = True

    @property
    def dissimilarity_matrix_(self) -> FloatArray:
        return self._training.matrix

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]
