"""The fitted attributes of scikit-learn's scalers, which a saved pipeline may hold."""

from typing import Annotated, Any

from sklearn import preprocessing

from manifold_fast._types import Count, FloatArray, NDArray, Shape

# A column that was missing throughout has NaN.
_BY_COLUMN: Any = Annotated[FloatArray, Shape("features", finite=False)]
_SEEN: Any = float | Annotated[NDArray[Any], Shape("features")]
_INPUT = {"n_features_in_": Count, "feature_names_in_": Annotated[NDArray[Any], Shape("features")]}

SCALERS: dict[type, dict[str, Any]] = {
    preprocessing.StandardScaler: {
        **dict.fromkeys(("mean_", "var_", "scale_"), _BY_COLUMN | None),
        "n_samples_seen_": _SEEN,
        **_INPUT,
    },
    preprocessing.MinMaxScaler: {
        **dict.fromkeys(("min_", "scale_", "data_min_", "data_max_", "data_range_"), _BY_COLUMN),
        "n_samples_seen_": _SEEN,
        **_INPUT,
    },
    preprocessing.MaxAbsScaler: {
        **dict.fromkeys(("scale_", "max_abs_"), _BY_COLUMN),
        "n_samples_seen_": _SEEN,
        **_INPUT,
    },
    preprocessing.RobustScaler: {
        **dict.fromkeys(("center_", "scale_"), _BY_COLUMN | None),
        **_INPUT,
    },
    preprocessing.Normalizer: _INPUT,
}
