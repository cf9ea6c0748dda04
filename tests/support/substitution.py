"""A pytest plugin that puts our classes and functions in the place of scikit-learn's.

It records each test's outcome, and whether the test reached our code, in the JSON file that
``--record`` names.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

import pytest

import manifold_fast as mf
from manifold_fast._input import estimator, parameters

DROP_INS = {
    "cluster": ["SpectralClustering"],
    "decomposition": ["PCA", "KernelPCA"],
    "discriminant_analysis": ["LinearDiscriminantAnalysis"],
    "manifold": [
        "TSNE",
        "Isomap",
        "LocallyLinearEmbedding",
        "SpectralEmbedding",
        "MDS",
        "ClassicalMDS",
        "trustworthiness",
        "smacof",
        "spectral_embedding",
        "locally_linear_embedding",
    ],
    "neighbors": [
        "NearestNeighbors",
        "KNeighborsTransformer",
        "KNeighborsClassifier",
        "KNeighborsRegressor",
    ],
}

records = {}
calls = []


def pytest_addoption(parser):
    parser.addoption("--record")


def pytest_configure():
    for module, names in DROP_INS.items():
        public = import_module(f"sklearn.{module}")
        for name in names:
            # The tests import from the public module, or from the private one that defines it.
            for home in (public, sys.modules[getattr(public, name).__module__]):
                setattr(home, name, getattr(mf, name))
    # Every fit checks its parameters, and every function opens its threads.
    _count_calls(estimator, "check_parameters")
    _count_calls(parameters, "use_threads")


def _count_calls(module, name):
    original = getattr(module, name)

    def counted(*args):
        calls.append(name)
        return original(*args)

    setattr(module, name, counted)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call" or report.failed:
        records[f"{item.path.stem}::{item.name}"] = {
            "outcome": report.outcome,
            "reached_our_code": bool(calls),
            "error": call.excinfo.exconly()[:400] if call.excinfo else "",
        }
        calls.clear()
    return report


def pytest_sessionfinish(session):
    Path(session.config.getoption("--record")).write_text(json.dumps(records, indent=1))
