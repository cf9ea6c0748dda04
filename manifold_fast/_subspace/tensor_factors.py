"""The tensor form of graph embedding: the linear problem, solved for one mode at a time."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np

from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._linalg.columns import fix_signs, padded, unit_columns
from manifold_fast._progress import progress
from manifold_fast._subspace.projections import mode_product
from manifold_fast._types import FloatArray, Rows

#: Two stacks of flat samples, A and B, whose scatter is A'B.
Pair: TypeAlias = tuple[FloatArray, FloatArray]
#: Takes each pair's scatter along one mode, and a count; returns that mode's directions.
ModeSolver: TypeAlias = Callable[[list[FloatArray], int], FloatArray]

# The sweeps end once this many in a row have moved further than an earlier one.
_PATIENCE = 2


def graph_pair(matrix: Rows, samples: FloatArray) -> Pair:
    """X and LX, without the rows that a sparse L leaves out."""
    if isinstance(matrix, np.ndarray) or (used := np.diff(matrix.indptr) > 0).all():
        return samples, matrix @ samples
    return samples[used], matrix[np.flatnonzero(used)] @ samples


def alternate(
    pairs: Sequence[Pair],
    shape: Sequence[int],
    counts: Sequence[int],
    solve: ModeSolver,
    max_iter: int,
    tol: float,
    repair: bool,
) -> tuple[list[FloatArray], int, list[str]]:
    """A factor of unit columns for each mode, the number of sweeps, and a report of any repair.

    The sweeps optimise no single objective, and need not converge. Once their steps stop shrinking
    they only magnify rounding, so ``repair`` stops there and returns the sweep with the least step.
    """
    factors: dict[int, FloatArray] = {}  # A mode without a factor yet keeps all its directions.
    least_step, best_sweep = np.inf, 0
    with progress("Sweeps", max_iter) as advance:
        for sweep in range(1, max_iter + 1):
            step = 0.0
            for mode, count in enumerate(counts):
                previous = factors.pop(mode, None)
                directions = solve(_mode_scatters(pairs, shape, factors, mode), count)
                factors[mode] = fix_signs(padded(unit_columns(directions), count))
                step = max(
                    step, np.inf if previous is None else _step_size(previous, factors[mode])
                )
            advance(1)
            if step <= least_step or not repair:
                least_step, best_sweep = step, sweep
                best = [factors[mode] for mode in range(len(shape))]
            if step <= tol or len(shape) == 1 or sweep - best_sweep == _PATIENCE:
                break
        advance(max_iter - sweep)
    if not repair or least_step <= tol or len(shape) == 1:
        return best, sweep, []
    report = f"The sweeps did not converge, so sweep {best_sweep} of {sweep} was kept"
    return best, sweep, [f"{report}: it moved least, by {least_step:.1e}."]


def _mode_scatters(
    pairs: Sequence[Pair], shape: Sequence[int], others: dict[int, FloatArray], mode: int
) -> list[FloatArray]:
    def unfold(samples: FloatArray) -> FloatArray:
        tensors = samples.reshape(len(samples), *shape)
        for other, factor in others.items():
            tensors = mode_product(tensors, other, factor)
        return np.moveaxis(tensors, mode + 1, -1).reshape(-1, shape[mode])

    def products(block: slice) -> FloatArray:
        stacks = {id(stack): stack[block] for pair in pairs for stack in pair}
        unfolded = {key: unfold(stack) for key, stack in stacks.items()}
        return np.array([unfolded[id(left)].T @ unfolded[id(right)] for left, right in pairs])

    n_samples, size = max(pair[0].shape for pair in pairs)
    # Adding up a block's products must cost little beside forming them.
    step = max(block_rows(size), shape[mode] ** 2 // size)
    sums = reduce(np.ndarray.__iadd__, map_blocks(products, n_samples, step))
    return list((sums + sums.mT) / 2)


def _step_size(before: FloatArray, after: FloatArray) -> float:
    """The largest distance of a new column from the span of the old ones."""
    return float(np.linalg.norm(after - before @ np.linalg.lstsq(before, after)[0], axis=0).max())
