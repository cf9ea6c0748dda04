"""Embed scikit-learn's handwritten digits with three methods, and save a picture."""

from time import perf_counter

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

import manifold_fast as mf

X, digits = load_digits(return_X_y=True)
methods = {
    "t-SNE": mf.TSNE(random_state=0),
    "Isomap": mf.Isomap(n_neighbors=12),
    "LLE": mf.LocallyLinearEmbedding(n_neighbors=12),
}

figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
for ax, (name, method) in zip(axes, methods.items(), strict=True):
    start = perf_counter()
    Y = method.fit_transform(X)
    seconds = perf_counter() - start
    trust, recall = mf.trustworthiness(X, Y), mf.metrics.neighbor_recall(X, Y)
    print(f"{name:7} {seconds:5.2f} s   trustworthiness {trust:.3f}   10-NN recall {recall:.3f}")
    mf.plot.scatter(Y, digits, legend=ax is axes[-1], ax=ax).set_title(name)

figure.savefig("quickstart.png", dpi=130)
print("Saved quickstart.png")
