from . import metrics as metrics
from . import plot as plot
from ._config import show_config as show_config
from .metrics._dimension import intrinsic_dimension as intrinsic_dimension
from .metrics._neighborhoods import trustworthiness as trustworthiness
from .neighbors._classifier import KNeighborsClassifier as KNeighborsClassifier
from .neighbors._graph import NeighborGraph as NeighborGraph
from .neighbors._nearest_neighbors import NearestNeighbors as NearestNeighbors
from .neighbors._regressor import KNeighborsRegressor as KNeighborsRegressor
from .neighbors._search import neighbor_graph as neighbor_graph
from .neighbors._transformer import KNeighborsTransformer as KNeighborsTransformer
from .persistence._archive import load as load
from .persistence._archive import save as save
from .stochastic._sne import SNE as SNE
from .stochastic._tsne import TSNE as TSNE

__version__: str
from .local._charting import ManifoldCharting as ManifoldCharting
from .local._hessian import HessianEigenmaps as HessianEigenmaps
from .local._lle import LocallyLinearEmbedding as LocallyLinearEmbedding
from .local._lle import locally_linear_embedding as locally_linear_embedding
from .local._ltsa import LTSA as LTSA
from .spectral._clustering import SpectralClustering as SpectralClustering
from .spectral._diffusion_map import DiffusionMap as DiffusionMap
from .spectral._laplacian_eigenmaps import SpectralEmbedding as SpectralEmbedding
from .spectral._laplacian_eigenmaps import spectral_embedding as spectral_embedding
