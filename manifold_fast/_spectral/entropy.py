"""Chooses the time of a random walk: the knee of the von Neumann entropy of its powers."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.special import entr

from manifold_fast._types import FloatArray

_LONGEST_TIME = 100
# A larger spectrum is estimated by Lanczos quadrature, from this many probes of this many steps.
_MOST_EXACT_STATES = 800
_PROBES, _STEPS = 32, 24


def entropy_knee(transitions: sp.csr_array, random: np.random.RandomState) -> int:
    """The time after which the entropy of the powers of the walk's singular values levels off."""
    if transitions.shape[0] <= _MOST_EXACT_STATES:
        squares = np.linalg.eigvalsh((transitions.T @ transitions).toarray())
        counts: FloatArray = np.ones(len(squares))
    else:
        squares, counts = _lanczos_quadrature(transitions.astype(np.float32), random)
    values = np.sqrt(np.maximum(squares / squares.max(), 0))
    powers = values ** np.arange(1, _LONGEST_TIME + 1)[:, None]
    return _knee(entr(powers / (powers @ counts)[:, None]) @ counts)


def _lanczos_quadrature(
    matrix: sp.csr_array, random: np.random.RandomState
) -> tuple[FloatArray, FloatArray]:
    """Nodes that stand for the squared singular values, and how many values each stands for."""
    size = matrix.shape[0]
    vectors = (random.choice([-1, 1], (size, _PROBES)) / size**0.5).astype(np.float32)
    previous, alphas, betas = np.zeros_like(vectors), [], [np.zeros(_PROBES, np.float32)]
    for _ in range(_STEPS):
        images = matrix.T @ (matrix @ vectors) - betas[-1] * previous
        alphas.append(np.einsum("ij,ij->j", images, vectors))
        images -= alphas[-1] * vectors
        betas.append(np.linalg.norm(images, axis=0))
        previous, vectors = vectors, images / np.where(betas[-1] > 0, betas[-1], 1)
    diagonals = np.transpose(alphas).astype(float), np.transpose(betas[1:-1]).astype(float)
    nodes, bases = zip(*map(scipy.linalg.eigh_tridiagonal, *diagonals), strict=True)
    shares = np.concatenate([basis[0] ** 2 for basis in bases]) / _PROBES
    return np.concatenate(nodes), shares * size


def _knee(curve: FloatArray) -> int:
    """The index at which two least-squares lines, one on each side, fit the curve best."""

    def misfit(part: FloatArray) -> float:
        times, heights = np.arange(len(part)) - (len(part) - 1) / 2, part - part.mean()
        return np.abs(heights - times * (times @ heights) / (times @ times)).sum()

    return min(range(1, len(curve) - 1), key=lambda i: misfit(curve[: i + 1]) + misfit(curve[i:]))
