"""Kernels index a row by these numbers, so a file must not be able to make them negative."""

from dataclasses import replace

import pytest
from support.manifolds import cylinder

import manifold_fast as mf

DAMAGE = {
    mf.TSNE: lambda model: {"_map": replace(model._map, perplexity=-1e9)},
    mf.LargeVis: lambda model: {"perplexity_": -1e9},
    mf.UMAP: lambda model: {"_connectivity": -1e9},
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_negative_bandwidth_is_refused(kind, tmp_path):
    model = kind(random_state=0).fit(cylinder(100)[0])
    vars(model).update(DAMAGE[kind](model))
    with pytest.raises(ValueError, match="cannot be"):  # noqa: PT012
        mf.save(model, tmp_path / "model")
        mf.load(tmp_path / "model")
