"""Stand-ins for what the pages download. They serve the same data from MANIFOLD_FAST_DATA."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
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

    def write_queries(path):
        data = stored("banking77_minilm")
        columns = {"text": data["text"], "category": data["label_names"][data["y"]]}
        pd.DataFrame(columns).to_csv(path, index=False)

    def urlretrieve(url, path):
        {"ORL.mat": write_faces, "test.csv": write_queries}[url.rpartition("/")[2]](path)

    def sentence_transformer(name):
        data = stored({"sentence-transformers/all-MiniLM-L6-v2": "banking77_minilm"}[name])
        vectors = dict(zip(data["text"], data["X"].astype(np.float32), strict=True))
        return SimpleNamespace(encode=lambda texts: np.array([vectors[text] for text in texts]))

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_openml)
    monkeypatch.setattr("urllib.request.urlretrieve", urlretrieve)
    module = SimpleNamespace(SentenceTransformer=sentence_transformer)
    monkeypatch.setitem(sys.modules, "sentence_transformers", module)
