"""Stand-ins for what the pages download. They serve the same data from MANIFOLD_FAST_DATA."""

import numpy as np
import pytest
from scipy.io import savemat


@pytest.fixture
def downloads(request, monkeypatch):
    def stored(name):
        """Asks for the folder only now, so that a page that downloads nothing runs without it."""
        with np.load(request.getfixturevalue("data_folder") / f"{name}.npz") as arrays:
            return dict(arrays)

    def fetch_openml(name, *, return_X_y, as_frame):
        data = stored({"mnist_784": "mnist"}[name])
        return data["X"].reshape(-1, 784), data["y"].astype(str)

    def write_faces(path):
        data = stored("orl_32")
        savemat(path, {"X": data["X"].reshape(-1, 1024), "Y": data["y"][:, None]})

    def urlretrieve(url, path):
        {"ORL.mat": write_faces}[url.rpartition("/")[2]](path)

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_openml)
    monkeypatch.setattr("urllib.request.urlretrieve", urlretrieve)
