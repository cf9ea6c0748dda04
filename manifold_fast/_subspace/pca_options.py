"""scikit-learn's rules for which values of PCA's ``n_components`` go with which solver."""

from numbers import Integral

Wanted = float | str | None


def named_solver(svd_solver: str, wanted: Wanted, shape: tuple[int, ...], is_sparse: bool) -> str:
    """The solver that ``svd_solver`` stands for, whose options then apply."""
    if is_sparse and svd_solver in ("full", "randomized"):
        raise TypeError(
            'PCA only support sparse inputs with the "arpack" and "covariance_eigh" solvers, '
            f'while "{svd_solver}" was passed. Leave svd_solver at "auto".'
        )
    if svd_solver != "auto":
        return svd_solver
    count = wanted if isinstance(wanted, Integral) else 0
    if is_sparse:
        return "arpack" if wanted is None or 0 < count < min(shape) else "covariance_eigh"
    if shape[1] <= 1000 and shape[0] >= 10 * shape[1]:
        return "covariance_eigh"
    return "randomized" if max(shape) > 500 and 0 < count < 0.8 * min(shape) else "full"


def check_components(wanted: Wanted, shape: tuple[int, ...], solver: str) -> float:
    """Return the count of axes to find, or the share of the variance that they must pass."""
    side, is_partial = min(shape), solver in ("arpack", "randomized")
    limit = f"min(n_samples, n_features)={side} with svd_solver={solver!r}"
    if wanted is None:
        return max(side - (solver == "arpack"), 1)
    if isinstance(wanted, str):
        if is_partial:
            raise ValueError(
                f"n_components={wanted!r} cannot be a string with svd_solver={solver!r}"
            )
        if shape[0] < shape[1]:
            raise ValueError("n_components='mle' is only supported if n_samples >= n_features")
        return side
    if not is_partial <= wanted <= side:
        raise ValueError(f"n_components={wanted} must be between {int(is_partial)} and {limit}")
    if solver == "arpack" and wanted == side:
        raise ValueError(f"n_components={wanted} must be strictly less than {limit}")
    return wanted
