"""BERTopic, with our UMAP in place of umap-learn's."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_mutual_info_score

import manifold_fast as mf


@pytest.mark.slow
def test_bertopic_fits_transforms_saves_and_plots(data_folder, tmp_path, monkeypatch):
    # BERTopic's map of topics imports UMAP from umap-learn, whatever its umap_model is.
    monkeypatch.setitem(sys.modules, "umap", mf)
    bertopic, _ = pytest.importorskip("bertopic"), pytest.importorskip("hdbscan")
    with np.load(data_folder / "banking77_minilm.npz") as data:
        texts, X, intents = data["text"], data["X"], data["y"]
    new = np.arange(len(X)) % 5 == 0
    known_texts, new_texts = texts[~new].tolist(), texts[new].tolist()
    umap = mf.UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    model = bertopic.BERTopic(umap_model=umap)

    def agreement(topics, truth):
        is_assigned = np.array(topics) >= 0
        assert is_assigned.mean() > 0.7
        return adjusted_mutual_info_score(truth[is_assigned], np.array(topics)[is_assigned])

    assert agreement(model.fit_transform(known_texts, X[~new])[0], intents[~new]) > 0.75
    topics = model.transform(new_texts, X[new])[0]
    assert agreement(topics, intents[new]) > 0.7

    model.save(str(tmp_path / "topics"), serialization="pickle")
    loaded = bertopic.BERTopic.load(str(tmp_path / "topics"))
    assert isinstance(loaded.umap_model, mf.UMAP)
    assert_array_equal(loaded.transform(new_texts, X[new])[0], topics)

    layout = mf.UMAP(metric="cosine", random_state=0).fit_transform(X[~new])
    documents = model.visualize_documents(known_texts, reduced_embeddings=layout)
    drawn = np.concatenate([trace.x for trace in documents.data]).astype(float)
    assert np.isin(layout[:, 0], drawn.astype(np.float32)).all()
    assert np.isfinite(circles := model.visualize_topics().data[0].x).all()
    assert len(circles) == max(model.topics_) + 1
