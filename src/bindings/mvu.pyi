from manifold_fast._types import FloatArray, IndexArray

def unfold(
    ends: IndexArray,
    limits: FloatArray,
    multipliers: FloatArray,
    penalties: FloatArray,
    is_equality: bool,
    offsets: IndexArray,
    columns: IndexArray,
    preconditioner: FloatArray,
    tolerance: float,
    max_steps: int,
    layout: FloatArray,
) -> None: ...
