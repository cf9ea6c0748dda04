from manifold_fast._types import FloatArray, IndexArray

class StudentForces:
    def __init__(
        self,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
        order: IndexArray,
        lightest: float,
        power: float,
    ) -> None: ...
    def evaluate(
        self,
        layout: FloatArray,
        angle: float,
        spacing: float,
        pull: FloatArray,
        stiffness: FloatArray,
        push: FloatArray,
    ) -> float: ...

def edge_divergence(
    offsets: IndexArray, columns: IndexArray, values: FloatArray, layout: FloatArray, power: float
) -> float: ...

class Mover:
    def __init__(
        self, layout: FloatArray, velocity: FloatArray, pull: FloatArray, push: FloatArray
    ) -> None: ...
    def step_by_stiffness(
        self, step: dict[str, float], stiffness: FloatArray, damping: float
    ) -> float: ...
    def step_by_gains(self, step: dict[str, float], gains: FloatArray) -> None: ...

class LinearSprings:
    def __init__(
        self, offsets: IndexArray, columns: IndexArray, values: FloatArray, order: IndexArray
    ) -> None: ...
    def pull(self, layout: FloatArray, pull: FloatArray) -> None: ...

def gaussian_log_totals(layout: FloatArray, log_totals: FloatArray) -> None: ...
def gaussian_push(layout: FloatArray, log_totals: FloatArray, push: FloatArray) -> None: ...

class Placer:
    def __init__(self, layout: FloatArray, power: float) -> None: ...
    def place(self, neighbors: IndexArray, weights: FloatArray, placed: FloatArray) -> None: ...
