import pytest


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as workers,
        distributed.Client(workers),
    ):
        yield "distributed"


@pytest.fixture(autouse=True)
def threads_by_default():
    with pytest.importorskip("dask").config.set(scheduler="threads"):
        yield


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request, threads_by_default):
    chosen = request.getfixturevalue("cluster") if request.param == "cluster" else "threads"
    with pytest.importorskip("dask").config.set(scheduler=chosen):
        yield
