"""Manifolds with known coordinates, and the errors of an embedding against them."""

import numpy as np
from scipy.linalg import orthogonal_procrustes, subspace_angles


def flat(n=500, seed=0):
    """A 2 x 1 rectangle rotated into five dimensions."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(size=(n, 2)) * [2, 1]
    return truth @ np.linalg.qr(rng.normal(size=(5, 2)))[0].T, truth


def cylinder(n=500, seed=0):
    """Three quarters of a cylinder. PCA's rigid error on it is 0.46."""
    truth = np.random.default_rng(seed).uniform(size=(n, 2)) * [1.5 * np.pi, 2]
    u, v = truth.T
    return np.c_[np.cos(u), v, np.sin(u)], truth


def cap(n=500, seed=0):
    """A unit hemisphere with its pole first, and the normal coordinates about that pole."""
    rng = np.random.default_rng(seed)
    polar = np.r_[0, np.arccos(rng.uniform(size=n - 1))]
    azimuth = rng.uniform(0, 2 * np.pi, n)
    around = np.c_[np.cos(azimuth), np.sin(azimuth)]
    return np.c_[np.sin(polar)[:, None] * around, np.cos(polar)], polar[:, None] * around


def _centred(Y):
    Y = np.asarray(Y, np.float64)
    return Y - Y.mean(axis=0)


def rigid_error(Y, truth):
    """The relative error that the best rotation, reflection and shift leave."""
    Y, truth = _centred(Y), _centred(truth)
    return np.linalg.norm(Y @ orthogonal_procrustes(Y, truth)[0] - truth) / np.linalg.norm(truth)


def affine_error(Y, truth):
    """The relative error that the best affine map leaves."""
    Y, truth = _centred(Y), _centred(truth)
    return np.linalg.norm(Y @ np.linalg.lstsq(Y, truth)[0] - truth) / np.linalg.norm(truth)


def subspace_angle(A, B):
    """The largest angle between two column spaces, in radians."""
    return subspace_angles(np.asarray(A, np.float64), np.asarray(B, np.float64)).max()


def share_of_ten(Y):
    """The largest share of an axis's variance that ten points hold. Near 1, it has collapsed."""
    squares = np.sort((Y - Y.mean(axis=0)) ** 2, axis=0)
    return (squares[-10:].sum(axis=0) / squares.sum(axis=0)).max()
