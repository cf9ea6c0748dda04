"""Draw the pictures in docs/gallery.md.

    python examples/gallery.py [picture ...]

Those of real data are skipped without MANIFOLD_FAST_DATA, which docs/benchmarks.md describes.
"""

import argparse
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from sklearn.datasets import load_digits, make_s_curve
from sklearn.model_selection import train_test_split

import manifold_fast as mf

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def load(name: str) -> dict[str, np.ndarray]:
    with np.load(Path(os.environ["MANIFOLD_FAST_DATA"], f"{name}.npz")) as arrays:
        return dict(arrays)


def flatten(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1).astype(np.float32)


def panels(count: int, width: float, height: float, **options: object) -> np.ndarray:
    return plt.subplots(1, count, figsize=(width, height), layout="constrained", **options)[1]


def s_curve() -> None:
    X, position = make_s_curve(1500, random_state=0)
    methods = {
        "PCA": mf.PCA(2),
        "Isomap": mf.Isomap(n_neighbors=12),
        "MVU": mf.MaximumVarianceUnfolding(random_state=0),
        "RML": mf.RiemannianManifoldLearning(),
        "LLE": mf.LocallyLinearEmbedding(n_neighbors=12),
        "LTSA": mf.LTSA(n_neighbors=12),
        "t-SNE": mf.TSNE(random_state=0),
        "UMAP": mf.UMAP(random_state=0),
    }
    mf.compare(X, methods, y=position).plot()


def digits() -> None:
    X, y = load_digits(return_X_y=True)
    mf.compare(X, y=y).plot()


def overview() -> None:
    texts, cells, images = load("wordnet_minilm"), load("pbmc_cytof"), load("mnist")
    umap, tsne = mf.UMAP(random_state=0), mf.TSNE(random_state=0)
    maps = {
        "117,659 texts by UMAP": (mf.UMAP(metric="cosine", random_state=0), texts["X"], texts),
        "929,685 cells by UMAP": (umap, cells["X"], cells),
        "70,000 digits by t-SNE": (tsne, mf.PCA(50).fit_transform(flatten(images["X"])), images),
    }
    for ax, (title, (method, X, data)) in zip(panels(3, 12, 4.1), maps.items(), strict=True):
        mf.plot.scatter(method.fit_transform(X), data["y"], legend=False, ax=ax).set_title(title)


def arrangement() -> None:
    data = load("mammoth_10k")
    X = data["X"]
    methods = {
        "MDS": mf.MDS(random_state=0),
        "t-SNE": mf.TSNE(random_state=0),
        "t-SNE, global_weight=1": mf.TSNE(global_weight=1, random_state=0),
    }
    for ax, (name, method) in zip(panels(3, 9, 3.2), methods.items(), strict=True):
        Y = method.fit_transform(X)
        title = f"{name}\nrecall {mf.metrics.neighbor_recall(X, Y):.2f}, "
        title += f"global correlation {mf.metrics.global_correlation(X, Y):.2f}"
        mf.plot.scatter(Y, data["y"], legend=False, ax=ax).set_title(title, size=10)


def trajectory() -> None:
    data = load("worm_embryo_rna")
    methods = {"PHATE": mf.PHATE(t=60), "t-SNE": mf.TSNE(random_state=0)}
    for ax, (name, method) in zip(panels(2, 9, 3.6), methods.items(), strict=True):
        Y = method.fit_transform(data["X"])
        mf.plot.scatter(Y, values=data["time"], on_top="random", size=5, ax=ax).set_title(name)


def faces() -> None:
    images = load("isomap_faces_32")["X"]
    isomap = mf.Isomap(n_neighbors=6, n_components=6).fit(flatten(images))
    left, right = panels(2, 11, 5.5, width_ratios=[2, 1])
    mf.plot.thumbnails(isomap.embedding_, images, ax=left).set_title("Isomap")
    mf.plot.residual_variance(isomap, ax=right).set_title("Two angles of pose, and one of light")


def coil() -> None:
    data = load("coil20_32")
    Y = mf.TSNE(perplexity=10, random_state=0).fit_transform(flatten(data["X"]))
    left, right = panels(2, 12, 5.8)
    mf.plot.scatter(Y, data["y"], legend=False, size=5, ax=left).set_title("t-SNE of 20 objects")
    duck = data["y"] == data["y"][0]
    mf.plot.thumbnails(Y[duck], data["X"][duck], size=0.1, ax=right).set_title("One of the rings")


def cells() -> None:
    data = load("pbmc700")
    types = data["label_names"][data["y"]]
    reference, batch, known, unknown = train_test_split(
        data["X_pca"], types, test_size=0.3, stratify=types, random_state=0
    )
    with tempfile.TemporaryDirectory() as folder:
        mf.save(mf.UMAP(random_state=0).fit(reference), Path(folder, "reference.mf"))
        atlas = mf.load(Path(folder, "reference.mf"))

    left, right = panels(2, 11, 4.2, sharex=True, sharey=True)
    mf.plot.scatter(atlas.embedding_, known, legend=False, size=14, ax=left)
    right.scatter(*atlas.embedding_.T, s=14, color="0.9", linewidths=0)
    mf.plot.scatter(atlas.transform(batch), unknown, size=14, ax=right)
    for ax, title in [(left, "The saved reference"), (right, "New cells, placed on it")]:
        ax.set(title=title, adjustable="box")


def tables() -> None:
    import pandas as pd

    penguins = pd.read_csv(Path(os.environ["MANIFOLD_FAST_DATA"], "penguins.csv"))
    species, data = penguins.pop("species"), load("flights")
    flights = pd.DataFrame(data["X"], columns=data["feature_names"])
    for name, codes in zip(data["categorical_names"], data["X_categorical"].T, strict=True):
        flights[str(name)] = pd.Categorical(codes)

    left, right = panels(2, 11, 4.8)
    umap = mf.UMAP(n_neighbors=30, metric="gower", random_state=0)
    mf.plot.scatter(umap.fit_transform(penguins), species, size=14, ax=left).set_title("Penguins")
    weights = [0, 0] + [1] * 8 + [0.02] * 3  # Not the date, and the categories only a little.
    Y = umap.set_params(metric_kwds={"w": weights}).fit_transform(flights)
    hour = flights["sched_dep_time"] / 100
    mf.plot.scatter(Y, values=hour, on_top="random", ax=right).set_title("Flights, by hour")


def diagnostics() -> None:
    X = load_digits().data
    maps = mf.compare(X, [mf.PCA(2), mf.UMAP(random_state=0), mf.TSNE(random_state=0)]).embeddings
    left, middle, right = panels(3, 13, 3.6)
    mf.plot.point_quality(X, maps["TSNE"], ax=left).set_title("t-SNE, point by point")
    mf.plot.shepard(X, maps["TSNE"], ax=middle).set_title("t-SNE's distances")
    mf.plot.rnx(X, maps, ax=right).set_title("From local to global")


def markers() -> None:
    data = load("cord_blood_rna")
    types = data["label_names"][data["y"]]
    genes = np.log1p(1000 * data["counts"] / data["counts"].sum(axis=1, keepdims=True))
    Y = mf.TSNE(random_state=0).fit_transform(data["X"])
    names = [f"gene {number}" for number in range(genes.shape[1])]
    axes = panels(4, 14, 3.6)
    mf.plot.scatter(Y, types, legend=False, annotate=True, ax=axes[0]).set_title("cell types")
    mf.explain(genes, Y, types == "NK", feature_names=names).plot(2, axes[1:])


def tears() -> None:
    X = load("worm_embryo_rna")["X"]
    umap = mf.UMAP(random_state=0)
    Y = umap.fit_transform(X)
    torn = Y + np.outer(Y[:, 0] > np.quantile(Y[:, 0], 0.7), [np.ptp(Y[:, 0]) / 3, 0])
    left, middle, right = panels(3, 13, 4)
    mf.plot.tears(X, Y, size=5, ax=left).set_title("UMAP's tears")
    mf.plot.tears(X, torn, size=5, ax=middle).set_title("Cut on purpose")
    stability = mf.metrics.stability(umap, X, Y=Y, per_point=True)
    mf.plot.scatter(Y, values=stability, on_top="low", size=5, ax=right).set_title("Stability")


OF_REAL_DATA = (overview, arrangement, trajectory, faces, coil, cells, tables, markers, tears)
PICTURES = {draw.__name__: draw for draw in (s_curve, digits, diagnostics, *OF_REAL_DATA)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", nargs="*", help=f"of {', '.join(PICTURES)}; by default all")
    for name in parser.parse_args().pictures or PICTURES:
        draw = PICTURES.get(name) or parser.error(f"there is no picture named {name!r}")
        if draw in OF_REAL_DATA and "MANIFOLD_FAST_DATA" not in os.environ:
            print(f"Skipped {name}: MANIFOLD_FAST_DATA is not set")
            continue
        draw()
        plt.savefig(path := IMAGES / f"{name}.png", dpi=100)
        Image.open(path).quantize().save(path)  # A palette makes the file a third of the size.
        plt.close()


if __name__ == "__main__":
    main()
