from manifold_fast._types import FloatArray, IndexArray

def draw_neighbors(
    neighbors: IndexArray, weights: FloatArray, seed: int, drawn: IndexArray
) -> None: ...

class NegativeSampling:
    def __init__(
        self,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
        order: IndexArray,
        candidates: IndexArray,
        repulsion: FloatArray,
        initial: FloatArray,
        law: dict[str, float],
        sampling: dict[str, int],
    ) -> None: ...
    def run(self, steps: FloatArray) -> None: ...
    def read(self, positions: FloatArray) -> None: ...

def place_by_attraction(
    neighbors: IndexArray,
    weights: FloatArray,
    positions: FloatArray,
    law: dict[str, float],
    unit: float,
    placed: FloatArray,
) -> None: ...
