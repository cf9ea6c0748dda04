"""The local and spectral methods."""

from functools import partial

from benchmarks.calls import embed, ours, tapkee
from benchmarks.datasets import mnist_50, roll
from benchmarks.job import Job
from benchmarks.quality import affine_error, same_subspace

_lle = partial(
    embed, "sklearn.manifold:LocallyLinearEmbedding", n_neighbors=12, n_jobs=-1, random_state=0
)
_laplacian = partial(
    embed, "sklearn.manifold:SpectralEmbedding", n_neighbors=12, n_jobs=-1, random_state=0
)

JOBS = [
    *(
        Job(
            name,
            data,
            ours("LocallyLinearEmbedding", n_neighbors=12),
            {"scikit-learn": _lle()},
            25,
            difference=same_subspace,
        )
        for name, data in [
            ("lle-mnist10k", lambda: mnist_50().head(10_000)),
            ("lle-roll", partial(roll, 100_000)),
        ]
    ),
    *(
        Job(
            f"{method}-roll",
            partial(roll, 10_000),
            ours("LocallyLinearEmbedding", n_neighbors=12, method=method),
            {"tapkee" if method == "ltsa" else "tapkee (LTSA, another method)": tapkee("ltsa", 12)},
            25,
            affine_error,
        )
        for method in ("ltsa", "hessian", "modified")
    ),
    *(
        Job(
            name,
            data,
            ours("SpectralEmbedding", n_neighbors=12),
            {"scikit-learn": _laplacian(eigen_solver=solver)},
            target,
            difference=same_subspace,
        )
        for name, data, solver, target in [
            ("laplacian-mnist50", mnist_50, "amg", 8),
            ("laplacian-roll", partial(roll, 100_000), "arpack", 2),
        ]
    ),
]

# Each large roll comes with one of a tenth of its size, to show how the time grows.
JOBS += [
    Job(f"{name}-roll-{size}", partial(roll, size), ours(kind, n_neighbors=12), large=True)
    for name, kind, largest in [
        ("lle", "LocallyLinearEmbedding", 1_000_000),
        ("laplacian", "SpectralEmbedding", 1_000_000),
        ("ltsa", "LTSA", 500_000),
    ]
    for size in (largest // 10, largest)
]
