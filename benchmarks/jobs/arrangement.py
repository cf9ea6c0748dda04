"""Maps that keep more than neighbourhoods: t-SNE's global term, and PHATE."""

from functools import partial

from benchmarks.calls import embed, ours
from benchmarks.datasets import mnist_50, real_or_digits
from benchmarks.job import Job, warmed_up
from benchmarks.quality import layout_quality

_CORD_BLOOD = partial(real_or_digits, "cord_blood_rna")
_PLAIN_TSNE = {"manifold_fast without the term": ours("TSNE", random_state=0)}
_PHATE_PEERS = {"phate": warmed_up(embed("phate:PHATE", n_jobs=-1, random_state=0, verbose=0))}

JOBS = [
    *(
        Job(
            f"tsne-global-{name}",
            data,
            ours("TSNE", global_weight=1, random_state=0),
            _PLAIN_TSNE,
            quality=layout_quality,
        )
        for name, data in [
            ("genomes", partial(real_or_digits, "genomes_1000")),
            ("cord-blood", _CORD_BLOOD),
            ("mammoth", partial(real_or_digits, "mammoth_10k")),
            ("mnist50", lambda: mnist_50().head(60_000)),
        ]
    ),
    *(
        Job(f"phate-{name}", data, ours("PHATE"), _PHATE_PEERS, 10, layout_quality)
        for name, data in [
            ("mnist30k", lambda: mnist_50().head(30_000)),
            ("cord-blood", _CORD_BLOOD),
        ]
    ),
]
