"""What `help` shows: the entries that an estimator inherits, and plain signatures."""

import inspect
import pydoc
import re

import pytest
from support.estimators import each_estimator

import manifold_fast as mf


def entry(kind, name):
    found = re.search(rf"^{name} : .*(\n .*)*", inspect.getdoc(kind), re.MULTILINE)
    return found and found[0]


def test_an_inherited_entry_has_the_default_of_its_own_signature():
    first, second = (entry(kind, "ridge") for kind in (mf.RegularizedLDA, mf.OrthogonalLDA))
    assert first.startswith('ridge : float or "auto", default="auto"\n    Added to the diagonal')
    assert second == first.replace('default="auto"', "default=0.0")


def test_the_nearest_entry_wins():
    assert "precomputed" in entry(mf.Logmap, "metric")
    assert "precomputed" not in entry(mf.LocalityPreservingProjection, "metric")
    assert "NaN marks a missing pair" in entry(mf.MDS, "metric")


def test_only_what_an_estimator_has_is_inherited():
    assert entry(mf.LTSA, "repairs_")
    assert entry(mf.LTSA, "tol")
    assert not entry(mf.Logmap, "repairs_")
    assert not entry(mf.ManifoldCharting, "tol")


def test_a_users_subclass_keeps_its_docstring():
    text = "Mine.\n\nExamples\n--------\nNone."
    assert type("Mine", (mf.PCA,), {"__doc__": text, "__module__": __name__}).__doc__ == text


@each_estimator
def test_the_sections_are_in_numpydocs_order(kind):
    titles = re.findall(r"^(\w+)\n-+$", inspect.getdoc(kind), re.MULTILINE)
    assert titles[:2] == ["Parameters", "Attributes"]
    assert titles[-1] == "Examples"


@each_estimator
def test_help_shows_no_annotations(kind):
    text = pydoc.render_doc(kind, renderer=pydoc.plaintext)
    assert not re.search(r"\w\(.*: (\w+\.)*(Annotated|Optional|ndarray)\b", text)


@pytest.mark.parametrize("module", [mf, mf.metrics, mf.plot, mf.distributed, mf.scanpy])
def test_no_function_shows_the_annotation_of_a_parameter(module):
    for function in filter(inspect.isfunction, (getattr(module, name) for name in module.__all__)):
        parameters = inspect.signature(function).parameters.values()
        assert all(one.annotation is one.empty for one in parameters), function.__name__


def test_a_plain_signature_keeps_names_kinds_and_defaults():
    assert str(inspect.signature(mf.NeighborGraph)) == "(indices, distances, recall=None)"
    assert str(inspect.signature(mf.LTSA().fit)) == "(X, y=None, *, graph=None)"
    assert str(inspect.signature(mf.metrics.tearing)).startswith("(X, Y, *, n_neighbors=10, ")
