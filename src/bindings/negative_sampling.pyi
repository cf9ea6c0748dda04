from manifold_fast._types import FloatArray, IndexArray

def sample_edges(
    neighbors: IndexArray,
    weights: FloatArray,
    seed: int,
    kept: IndexArray,
    kept_weights: FloatArray,
) -> None: ...

class NegativeSampling:
    def __init__(self, initial: FloatArray, order: IndexArray, n_free: int) -> None: ...
    def add_edges(
        self,
        loss: int,
        law: dict[str, float],
        n_samples: int,
        scales: FloatArray,
        seed: int,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
        n_rounds: int,
    ) -> None: ...
    def add_negatives(
        self,
        loss: int,
        law: dict[str, float],
        n_samples: int,
        scales: FloatArray,
        seed: int,
        candidates: IndexArray,
    ) -> None: ...
    def set_linear_forces(self, offsets: FloatArray, stiffness: FloatArray) -> None: ...
    def run(self, steps: FloatArray, weights: FloatArray) -> None: ...
    def read(self, positions: FloatArray) -> None: ...

def radius_sums(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    positions: FloatArray,
    law: dict[str, float],
    sums: FloatArray,
) -> None: ...
def radius_gradient(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    positions: FloatArray,
    law: dict[str, float],
    factors: FloatArray,
    gradient: FloatArray,
) -> None: ...
def place_by_attraction(
    neighbors: IndexArray,
    weights: FloatArray,
    positions: FloatArray,
    law: dict[str, float],
    unit: float,
    placed: FloatArray,
) -> None: ...
