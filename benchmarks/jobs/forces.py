"""PaCMAP and densMAP beside their own packages, and UMAP's tears and global term."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree

from benchmarks.calls import embed, ours
from benchmarks.datasets import Dataset, mnist_50, real_or_digits, roll
from benchmarks.job import Figures, Job, warmed_up
from benchmarks.quality import layout_quality

_RADIUS_NEIGHBORS = 14
_RADIUS_SAMPLE = 2000


def _log_radii(rows: np.ndarray) -> np.ndarray:
    sample = rows[:: max(len(rows) // _RADIUS_SAMPLE, 1)]
    distances = KDTree(rows).query(sample, _RADIUS_NEIGHBORS + 1, workers=-1)[0][:, 1:]
    return np.log(np.mean(distances**2, axis=1))


def _density_quality(data: Dataset, Y: np.ndarray) -> Figures:
    correlation = np.corrcoef(_log_radii(data.X), _log_radii(Y))[0, 1]
    return {**layout_quality(data, Y), "correlation of radii": float(correlation)}


_CORD_BLOOD = partial(real_or_digits, "cord_blood_rna")
_CLUSTERS = {"mnist30k": lambda: mnist_50().head(30_000), "cord-blood": _CORD_BLOOD}
_GENOMES, _MAMMOTH = (partial(real_or_digits, name) for name in ("genomes_1000", "mammoth_10k"))
_CONTINUA = {
    "worm-embryo": partial(real_or_digits, "worm_embryo_rna"),
    "frey": partial(real_or_digits, "frey"),
    "coil": partial(real_or_digits, "coil20_32"),
    "mammoth": _MAMMOTH,
    "roll": lambda: Dataset(roll(3000).X, None, "a roll of 3,000 points"),
}
_UMAP = ours("UMAP", random_state=0)

JOBS = [
    *(
        Job(
            f"pacmap-{name}",
            data,
            ours("PaCMAP", random_state=0),
            {"pacmap": embed("pacmap:PaCMAP")},
            10,
            layout_quality,
        )
        for name, data in _CLUSTERS.items()
    ),
    *(
        Job(
            f"densmap-{name}",
            data,
            ours("UMAP", densmap=True, random_state=0),
            {"umap-learn": warmed_up(embed("umap:UMAP", densmap=True, compatibility_layout=False))},
            10,
            _density_quality,
        )
        for name, data in _CLUSTERS.items()
    ),
    *(
        Job(
            f"umap-tearing-{name}",
            data,
            _UMAP,
            {"umap-learn's default": warmed_up(embed("umap:UMAP"))},
            quality=layout_quality,
        )
        for name, data in _CONTINUA.items()
    ),
    *(
        Job(
            f"umap-global-{name}",
            data,
            ours("UMAP", global_weight=1, random_state=0),
            {"without the term": _UMAP},
            quality=layout_quality,
        )
        for name, data in [
            ("genomes", _GENOMES),
            ("cord-blood", _CORD_BLOOD),
            ("mammoth", _MAMMOTH),
        ]
    ),
]
