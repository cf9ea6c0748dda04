"""Fast dimensionality reduction behind scikit-learn's interface.

The public names are listed in ``__init__.pyi``, and each is imported when it is first used.
"""

import pkgutil

import lazy_loader

# In a checkout this folder shadows the installed package, which has the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)
_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"

_LEFT_OUT = {
    "AlignedUMAP": "Fit each slice with the map of the last as anchors: UMAP().fit(X, anchors=A).",
    "ParametricUMAP": "UMAP has transform, inverse_transform and update, and needs no network.",
}


def __getattr__(name: str) -> object:
    if name in _LEFT_OUT:  # An AttributeError would lose its message in an import statement.
        raise ImportError(f"manifold_fast has no {name}. {_LEFT_OUT[name]}")
    return _public(name)
