from typing import Any, Literal, TypeAlias

from manifold_fast._types import FloatArray, IndexArray, NDArray

#: The norm, its power, the scale, the number of features, and their weights if any.
KernelMetric: TypeAlias = tuple[int, float, float, int, FloatArray | None]
IndexName: TypeAlias = Literal["kd_tree", "scan", "inverted", "ivf", "approximate"]

class Table:
    def __init__(
        self,
        shape: tuple[int, ...],
        element: int,
        values: NDArray[Any],
        offsets: IndexArray | None = None,
        columns: IndexArray | None = None,
    ) -> None: ...
    def select(self, selection: IndexArray) -> None: ...
    def decode_by(
        self,
        origins: FloatArray,
        units: FloatArray,
        steps: FloatArray,
        exact_rows: IndexArray,
        exact: Table,
    ) -> None: ...

class Request: ...

class NearestRequest(Request):
    def __init__(
        self,
        skip_self: bool,
        n_neighbors: int,
        indices: IndexArray,
        distances: FloatArray,
        recall: float = 1,
        aim: float = 1,
        n_nearest: int = 0,
        is_batch: bool = False,
    ) -> None: ...

class RadiusRequest(Request):
    def __init__(
        self, skip_self: bool, radius: float, by_distance: bool, n_queries: int, capacity: int
    ) -> None: ...
    def count(self) -> int: ...
    def write(self, offsets: IndexArray, indices: IndexArray, distances: FloatArray) -> None: ...

class Searcher:
    def __init__(
        self,
        name: IndexName,
        rows: Table,
        metric: KernelMetric,
        centre: FloatArray | None = None,
        axes: FloatArray | None = None,
    ) -> None: ...
    def search(self, queries: Table, request: Request) -> float: ...
    def plan(
        self, n_nearest: int, recall: float
    ) -> tuple[int, bytes, bytes, int, float, float]: ...
    def adopt(
        self,
        n_nearest: int,
        recall: float,
        coding: int,
        sample_lists: IndexArray,
        row_lists: IndexArray,
        n_reranked: int,
        max_score: float,
        reached: float,
    ) -> None: ...

def widen_rows(rows: Table, target: FloatArray) -> None: ...
def quantize_rows(
    rows: Table,
    metric: KernelMetric,
    origins: FloatArray,
    units: FloatArray,
    codes: Table,
    steps: FloatArray,
    errors: FloatArray,
    lows: FloatArray,
    highs: FloatArray,
) -> None: ...
def select_given(distances: Table, first_row: int, request: Request) -> None: ...
def pairwise_distances(
    left: Table, right: Table, metric: KernelMetric, distances: FloatArray
) -> None: ...
def merge_neighbors(
    owners: IndexArray,
    names: IndexArray,
    indices: IndexArray,
    distances: FloatArray,
    best_indices: IndexArray,
    best_distances: FloatArray,
) -> None: ...
