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
