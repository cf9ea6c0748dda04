import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from manifold_fast import _native
from manifold_fast._threads import use_threads

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "instruction_set" in item.fixturenames:
            item.add_marker("kernel")


@pytest.fixture(params=_native.runnable_instruction_sets())
def instruction_set(request, monkeypatch):
    """Runs a test once on each kernel build that this processor can run, on several threads."""
    monkeypatch.setattr(_native, "kernels", _native.load(request.param))
    with use_threads(3):
        yield request.param


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data sets. Tests that need it are skipped without it."""
    if not os.environ.get("MANIFOLD_FAST_DATA"):
        pytest.skip("MANIFOLD_FAST_DATA is not set")
    return Path(os.environ["MANIFOLD_FAST_DATA"])
