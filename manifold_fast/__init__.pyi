from ._config import show_config as show_config
from .neighbors._graph import NeighborGraph as NeighborGraph
from .neighbors._search import neighbor_graph as neighbor_graph

__version__: str
