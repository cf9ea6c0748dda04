from . import metrics as metrics
from . import plot as plot
from ._config import show_config as show_config
from .metrics._dimension import intrinsic_dimension as intrinsic_dimension
from .metrics._neighborhoods import trustworthiness as trustworthiness
from .neighbors._graph import NeighborGraph as NeighborGraph
from .neighbors._search import neighbor_graph as neighbor_graph
from .persistence._archive import load as load
from .persistence._archive import save as save

__version__: str
