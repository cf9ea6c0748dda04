from manifold_fast._types import FloatArray, IndexArray

class GlobalTerm:
    def __init__(
        self,
        groups: IndexArray,
        distances: FloatArray,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
    ) -> None: ...
    def add_gradient(
        self, layout: FloatArray, shares: FloatArray, step: dict[str, float], gradient: FloatArray
    ) -> None: ...
