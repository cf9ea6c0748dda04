"""Kernels index a row by these numbers, so a file must not be able to make them negative."""

import json
import zipfile

import pytest
from support.manifolds import cylinder

import manifold_fast as mf


@pytest.mark.parametrize(
    ("kind", "name"),
    [(mf.TSNE, "perplexity"), (mf.LargeVis, "perplexity"), (mf.UMAP, "local_connectivity")],
)
def test_a_file_with_a_negative_bandwidth_is_refused(kind, name, tmp_path):
    mf.save(kind(random_state=0).fit(cylinder(100)[0]), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    manifest = json.loads(members["model.json"])
    extension = manifest["model"]["object"][1]["_map"]["object"][1]["extension"]["object"][1]
    assert extension[name] > 0
    extension[name] = -1e9
    with zipfile.ZipFile(tmp_path / "damaged", "w") as archive:
        for member, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(member, content)
    with pytest.raises(ValueError, match=rf"Cannot load .*extension\.{name} cannot be"):
        mf.load(tmp_path / "damaged")
