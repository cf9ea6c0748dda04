"""Lanczos iteration on one vector and without restarts, for the top eigenpairs of an operator.

It needs the fewest products, and a step on a small operator costs a few microseconds besides. One
vector finds one copy of a repeated eigenvalue, so a second, shorter run looks for others.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from scipy.linalg import lapack

from manifold_fast import _native
from manifold_fast._input.memory import affordable_bytes, require_memory
from manifold_fast._types import FloatArray

Pairs: TypeAlias = tuple[FloatArray, FloatArray]
#: For each step, the diagonal entry of the tridiagonal matrix and the entry below it.
Steps: TypeAlias = Iterator[tuple[float, float]]

# A check of convergence costs as much as a few steps, or less than one from this size on.
_LEAST_STEPS, _STEPS_PER_CHECK, _COSTLY_SIZE = 14, 5, 1024
# The basis may grow to this many entries, or to this many vectors for each pair if that is more.
_BASIS_ENTRIES, _LEAST_STEPS_PER_PAIR = 2**26, 6
# A loose tolerance lets the vectors of the basis overlap by this much.
_MOST_OVERLAP = 3e-10
# What is left of a product is rounding below this share of the largest one.
_BREAKDOWN = 1e-10
# Between this and its inverse, the squares of a product's entries are within range.
_LARGEST_PRODUCT = 1e100
# The chance that a random vector holds too little of a missed copy to show it.
_RISK = 1e-4
# Eigenvalues within this share of each other are copies.
_SAME_VALUE = 1e-10
# A copy is sought this share of a gap below its value, so that its Ritz value passes the bound.
_MARGIN = 0.01
_BY_INDEX = 2


def vector_lanczos(
    multiply: Callable[[FloatArray], FloatArray],
    size: int,
    count: int,
    tol: float,
    *,
    centres: bool = False,
) -> Pairs | None:
    """Descending eigenvalues and their vectors as columns, with residuals below ``tol`` of each.

    None means that it needs block Lanczos: the eigenvalues are repeated, or the basis is full. With
    ``centres``, the pairs are those of the matrix with its rows and columns centred.
    """
    n_rows = _basis_rows(size, count)
    basis, random, first = np.empty((n_rows, size)), np.random.default_rng(0), int(centres)
    basis[:first] = size**-0.5

    def steps_from(row: int) -> Steps:
        """A run from a random vector, orthogonal to the earlier rows of the basis."""
        _native.kernels.extend_basis(basis, row, random.uniform(-1, 1, size))
        for used in range(row + 1, n_rows):
            yield _native.kernels.extend_basis(basis, used, multiply(basis[used - 1]))

    def sparing_steps() -> Steps:
        """The first run, with periodic reorthogonalisation (Grcar, 1981).

        The overlap with the sum of the earlier vectors shows when that is due.
        """
        extend, total = _native.kernels.extend_basis, np.zeros(size)
        extend(basis, first, random.uniform(-1, 1, size))
        for used in range(first + 1, n_rows):
            image, recent = multiply(basis[used - 1]), max(used - 2, 0)
            step = extend(basis[recent:], used - recent, image - image.mean() if centres else image)
            if abs(total @ basis[used]) > _MOST_OVERLAP:
                for row in used - 1, used:
                    extend(basis, row, basis[row].copy())
            if used >= 2:
                total += basis[recent]
            yield step

    may_spare = size >= _COSTLY_SIZE and tol > 10 * _MOST_OVERLAP
    steps = sparing_steps() if may_spare else steps_from(first)
    if (found := _converge(steps, size, count, tol)) is None:
        return None
    values, rotation = (part[..., ::-1].copy() for part in found)
    vectors = (rotation.T @ basis[first : first + len(rotation)]).T
    # Another copy of the least of the values would change nothing.
    larger = values[values > values[-1] + _SAME_VALUE * abs(values[-1])]
    if not len(larger):
        return values, vectors
    basis[first : first + count] = vectors.T
    bound = larger[-1] - _MARGIN * (larger[-1] - values[-1])
    return (values, vectors) if _stays_below(steps_from(first + count), size, bound) else None


def _basis_rows(size: int, count: int) -> int:
    """The basis takes half of the available memory at most, which leaves room for the result."""
    share, row_bytes = count + _LEAST_STEPS, 2 * 8 * size
    least = min(size, 2 * share)
    require_memory(row_bytes * least, "Lanczos iteration", "Pass a smaller n_components.")
    wanted = min(size, max(_BASIS_ENTRIES // size, _LEAST_STEPS_PER_PAIR * share))
    return max(affordable_bytes(row_bytes * wanted) // row_bytes, least)


def _converge(steps: Steps, size: int, count: int, tol: float) -> Pairs | None:
    """The top pairs of the tridiagonal matrix, ascending, or None if the Krylov space closes."""
    diagonal, lengths = np.empty(size), np.empty(size)
    least_steps, interval = (_LEAST_STEPS, _STEPS_PER_CHECK) if size < _COSTLY_SIZE else (0, 1)
    largest, next_check = 0.0, least_steps + 3 * count

    def converged(used: int, n_pairs: int) -> Pairs | None:
        """The least ``n_pairs`` of the wanted ones, if they have converged."""
        least = used - count + 1
        n_found, values, rotation, info = lapack.dstemr(
            diagonal[:used], lengths[:used].copy(), _BY_INDEX, 0, 0, least, least + n_pairs - 1
        )
        values, rotation = values[:n_pairs], rotation[:, :n_pairs]
        is_done = (lengths[used - 1] * np.abs(rotation[-1]) <= tol * np.abs(values)).all()
        return (values, rotation) if is_done and n_found == n_pairs and not info else None

    for used, (entry, length) in enumerate(steps, 1):
        diagonal[used - 1], lengths[used - 1] = entry, length
        largest = max(largest, abs(entry), length)
        if not (length > _BREAKDOWN * largest and 1 / _LARGEST_PRODUCT < length < _LARGEST_PRODUCT):
            break
        if used == next_check:
            next_check += max(interval, used // 8)
            if converged(used, 1) and (found := converged(used, count)):
                return found
    return None


def _stays_below(steps: Steps, size: int, value: float) -> bool:
    """Whether a run shows that no eigenvalue exceeds ``value``.

    The run's orthonormal polynomials are positive at ``value`` until a Ritz value passes it. The
    start vector's part along any such eigenvector is at most the inverse of each of them.
    """
    previous, current, coupling = 0.0, 1.0, 0.0
    for entry, length in steps:
        scaled = (value - entry) * current - coupling * previous
        if not 0 < scaled < length * size**0.5 / _RISK:
            return bool(scaled > 0)
        previous, current, coupling = current, scaled / length, length
    return False
