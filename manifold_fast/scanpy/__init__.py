"""scanpy's reductions of an ``AnnData``, under its parameters and in its slots.

They need the ``anndata`` extra, and import neither scanpy nor numba.
"""

from importlib.util import find_spec

if not find_spec("anndata"):
    raise ImportError("manifold_fast.scanpy needs anndata: pip install 'manifold_fast[anndata]'")

from manifold_fast.scanpy._embeddings import diffmap, tsne, umap
from manifold_fast.scanpy._ingest import ingest
from manifold_fast.scanpy._neighbors import neighbors
from manifold_fast.scanpy._pca import pca

__all__ = ["diffmap", "ingest", "neighbors", "pca", "tsne", "umap"]
