from manifold_fast._types import FloatArray, IndexArray

class StudentForces:
    def __init__(
        self,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
        order: IndexArray,
        min_weight: float,
        power: float,
    ) -> None: ...
    def evaluate(
        self,
        layout: FloatArray,
        angle: float,
        spacing: float,
        attraction: FloatArray,
        preconditioner: FloatArray,
        repulsion: FloatArray,
    ) -> float: ...

def edge_divergence(
    offsets: IndexArray, columns: IndexArray, values: FloatArray, layout: FloatArray, power: float
) -> float: ...

class MomentumDescent:
    def __init__(
        self,
        layout: FloatArray,
        velocity: FloatArray,
        attraction: FloatArray,
        repulsion: FloatArray,
    ) -> None: ...
    def preconditioned_step(
        self, step: dict[str, float], preconditioner: FloatArray, damping: float
    ) -> float: ...
    def gain_step(self, step: dict[str, float], gains: FloatArray) -> None: ...

class GaussianAttraction:
    def __init__(
        self, offsets: IndexArray, columns: IndexArray, values: FloatArray, order: IndexArray
    ) -> None: ...
    def evaluate(self, layout: FloatArray, attraction: FloatArray) -> None: ...

def gaussian_log_totals(layout: FloatArray, log_totals: FloatArray) -> None: ...
def gaussian_repulsion(
    layout: FloatArray, log_totals: FloatArray, repulsion: FloatArray
) -> None: ...

class OutOfSample:
    def __init__(self, layout: FloatArray, power: float) -> None: ...
    def place(self, neighbors: IndexArray, weights: FloatArray, placed: FloatArray) -> None: ...
