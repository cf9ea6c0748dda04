"""Nearest-neighbour face recognition after linear, kernel and tensor reductions.

    MANIFOLD_FAST_DATA=folder python examples/face_recognition.py [--splits 10] [--output folder]

The folder holds orl.npz, yale.npz and umist_28x23.npz, each with images ``X`` and labels ``y``.
The script prints a table of accuracies, and plots accuracy against the training share on AT&T and
against the dimension on Yale. It draws no face.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import FunctionTransformer

import manifold_fast as mf

# The file of each set, and the side of the squares of pixels that are averaged into one.
SETS = {"AT&T": ("orl", 2), "Yale": ("yale", 4), "UMIST": ("umist_28x23", 1)}
TRAINING_IMAGES = 5
VALIDATION_FOLDS = 2


@dataclass
class Faces:
    images: np.ndarray
    #: The images in an orthonormal basis of their span. That keeps all distances, and makes rows
    #: far shorter for the methods that depend on nothing else.
    rows: np.ndarray
    people: np.ndarray

    @classmethod
    def load(cls, name: str) -> "Faces":
        file, side = SETS[name]
        with np.load(Path(os.environ["MANIFOLD_FAST_DATA"]) / f"{file}.npz") as data:
            images, people = data["X"], data["y"].astype(int)
        n, height, width = len(images), images.shape[1] // side, images.shape[2] // side
        squares = images[:, : height * side, : width * side].reshape(n, height, side, width, side)
        images = squares.mean(axis=(2, 4))
        return cls(images, mf.PCA().fit_transform(images.reshape(n, -1)), people)

    def splits(self, per_person: int, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training images, as a row for each person, and the test images."""
        for seed in range(count):
            rng = np.random.default_rng(seed)
            albums = (np.flatnonzero(self.people == person) for person in np.unique(self.people))
            train = np.array([rng.permutation(album)[:per_person] for album in albums])
            yield train, np.setdiff1d(np.arange(len(self.people)), train)


@dataclass
class Method:
    estimator: Any
    #: What is chosen on the training images. The first of equals wins.
    grid: dict[str, list[Any]] = field(default_factory=dict)

    def embed(
        self, faces: Faces, train: np.ndarray, test: np.ndarray, **options: Any
    ) -> np.ndarray:
        """The coordinates of all images. No method sees a label outside ``train``."""
        model, train = clone(self.estimator).set_params(**options), train.ravel()
        X = faces.images if hasattr(model, "shape") else faces.rows
        if isinstance(model, mf.LinearDiscriminantAnalysis):  # It standardises each pixel.
            X = faces.images.reshape(len(X), -1)
        rows, labels = train, faces.people[train]
        if isinstance(model, mf.SemiSupervisedLDA):
            rows, labels = np.r_[train, test], np.r_[labels, np.full(len(test), -1)]
        return model.fit(X[rows], labels).transform(X)

    def score(self, faces: Faces, train: np.ndarray, test: np.ndarray, **options: Any) -> float:
        return accuracy(self.embed(faces, train, test, **options), faces, train, test)

    def tuned_score(self, faces: Faces, train: np.ndarray, test: np.ndarray) -> float:
        def validation(options: dict[str, Any]) -> float:
            folds = ((np.delete(train, k, axis=1), train[:, k]) for k in range(VALIDATION_FOLDS))
            return sum(self.score(faces, *fold, **options) for fold in folds)

        best = max(ParameterGrid(self.grid), key=validation) if self.grid else {}
        return self.score(faces, train, test, **best)


RIDGES = {"ridge": ["auto", 0.02]}
SIDES = {"n_components": [10, 6]}
METHODS = {
    "Raw pixels": Method(FunctionTransformer()),
    "PCA": Method(mf.PCA(), {"n_components": [0.98, 0.9]}),
    "LDA": Method(mf.LinearDiscriminantAnalysis()),
    "LLE": Method(mf.LocallyLinearEmbedding(n_components=30), {"n_neighbors": [40, 12]}),
    "2DPCA": Method(mf.TwoDimensionalPCA(), {"n_components": [6, 3]}),
    "MMC": Method(mf.MaximumMarginCriterion(), {"beta": [10, 1]}),
    "MFA": Method(mf.MarginalFisherAnalysis(), RIDGES),
    "Semi-supervised LDA": Method(mf.SemiSupervisedLDA(), {"smoothness": [0.01, 0.3]}),
    "Kernel PCA": Method(mf.KernelPCA(kernel="rbf")),
    "Kernel LDA": Method(mf.KernelDiscriminantAnalysis(), RIDGES),
    "Kernel MFA": Method(mf.MarginalFisherAnalysis(kernel="rbf"), RIDGES),
    "DATER": Method(mf.DATER(max_iter=3), SIDES),
    "Tensor MFA": Method(mf.TensorMFA(max_iter=3), SIDES),
}


def accuracy(Y: np.ndarray, faces: Faces, train: np.ndarray, test: np.ndarray) -> float:
    nearest = train.ravel()[cdist(Y[test], Y[train.ravel()]).argmin(axis=1)]
    return 100 * np.mean(faces.people[nearest] == faces.people[test])


def print_table(sets: dict[str, Faces], n_splits: int) -> None:
    print("| Method |", " | ".join(sets), "|\n|---|" + "---|" * len(sets))
    for name, method in METHODS.items():
        cells = []
        for faces in sets.values():
            splits = faces.splits(TRAINING_IMAGES, n_splits)
            scores = [method.tuned_score(faces, *split) for split in splits]
            cells.append(f"{np.mean(scores):.1f} ± {np.std(scores):.1f}")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def plot_training_share(ax: plt.Axes, faces: Faces, n_splits: int) -> None:
    counts = np.array([2, 3, 5, 7])
    for name in ("PCA", "LDA", "MMC", "MFA", "Kernel LDA", "DATER"):
        score = METHODS[name].score
        means = [np.mean([score(faces, *s) for s in faces.splits(k, n_splits)]) for k in counts]
        ax.plot(10 * counts, means, marker="o", label=name)
    ax.set(title="AT&T", xlabel="Training share (%)", ylabel="Accuracy (%)")


def plot_dimension(ax: plt.Axes, faces: Faces, n_splits: int) -> None:
    """These methods order their coordinates, so one fit serves every dimension."""
    for name, most in {"PCA": 40, "LDA": 14, "MMC": 40, "MFA": 40, "Kernel LDA": 14}.items():
        dimensions, scores = np.arange(2, most + 1, 2), []
        for split in faces.splits(TRAINING_IMAGES, n_splits):
            Y = METHODS[name].embed(faces, *split, n_components=most)
            scores.append([accuracy(Y[:, :d], faces, *split) for d in dimensions])
        ax.plot(dimensions, np.mean(scores, axis=0), marker=".", label=name)
    ax.set(title="Yale", xlabel="Dimension")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--output", type=Path, default=Path())
    arguments = parser.parse_args()
    if "MANIFOLD_FAST_DATA" not in os.environ:
        parser.error("set MANIFOLD_FAST_DATA to the folder that holds the faces")
    sets = {name: Faces.load(name) for name in SETS}
    print_table(sets, arguments.splits)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    plot_training_share(left, sets["AT&T"], arguments.splits)
    plot_dimension(right, sets["Yale"], arguments.splits)
    for ax in (left, right):
        ax.grid(alpha=0.3)
        ax.legend(loc="lower right")
    arguments.output.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.output / "face_recognition.png", dpi=100)


if __name__ == "__main__":
    main()
