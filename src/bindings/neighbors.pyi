from manifold_fast._types import FloatArray, IndexArray

class Table:
    def __init__(
        self,
        shape: tuple[int, ...],
        values: FloatArray,
        offsets: IndexArray | None = None,
        columns: IndexArray | None = None,
    ) -> None: ...

class Request: ...

class NearestRequest(Request):
    def __init__(
        self,
        skip_self: bool,
        n_neighbors: int,
        indices: IndexArray,
        distances: FloatArray,
        effort: tuple[float, int] = (1, 0),
    ) -> None: ...

class RadiusRequest(Request):
    def __init__(
        self, skip_self: bool, radius: float, by_distance: bool, n_queries: int, capacity: int
    ) -> None: ...
    def count(self) -> int: ...
    def write(self, offsets: IndexArray, indices: IndexArray, distances: FloatArray) -> None: ...

class Searcher:
    def search(self, queries: Table, request: Request) -> None: ...
    def effort_for(self, n_neighbors: int, recall: float) -> tuple[float, int]: ...

class TreeSearcher(Searcher):
    def __init__(self, rows: Table, metric: tuple[int, float, float]) -> None: ...

class SparseSearcher(Searcher):
    def __init__(self, rows: Table, metric: tuple[int, float, float]) -> None: ...

class ScanSearcher(Searcher):
    def __init__(self, rows: Table, metric: tuple[int, float, float]) -> None: ...

class CellSearcher(Searcher):
    def __init__(
        self,
        rows: Table,
        metric: tuple[int, float, float],
        centre: FloatArray,
        axes: FloatArray,
        is_coarse: bool,
    ) -> None: ...

def select_given(distances: Table, first_row: int, request: Request) -> None: ...
def pairwise_distances(
    left: Table, right: Table, metric: tuple[int, float, float], distances: FloatArray
) -> None: ...
