"""Validation of a choice of rows."""

import numpy as np

from manifold_fast._types import Data, Mask


def check_selection(selection: Data, n_rows: int, name: str = "selection") -> Mask:
    """The mask of the rows that a mask, or a list of positions, selects."""
    chosen = np.atleast_1d(list(selection) if isinstance(selection, set) else selection)
    chosen = np.array(chosen.tolist()) if chosen.dtype == object else chosen
    chosen = chosen.ravel() if chosen.size in chosen.shape else chosen
    if chosen.dtype == bool:
        if chosen.shape != (n_rows,):
            raise ValueError(
                f"As a mask, {name} needs one entry for each of {n_rows} rows; got {chosen.shape}."
            )
        return chosen
    if chosen.size and (chosen.dtype.kind not in "iu" or chosen.ndim != 1):
        raise ValueError(
            f"{name} must be a mask of True and False with none missing, or a list of row "
            f"numbers; got the type {chosen.dtype} and the shape {chosen.shape}."
        )
    if len(chosen) == n_rows > len(np.unique(chosen)):
        raise ValueError(
            f"{name} has a number for each row, so it may be labels and not row numbers. Pass a "
            "mask, such as labels == 1."
        )
    if len(outside := chosen[(chosen < -n_rows) | (chosen >= n_rows)]):
        raise ValueError(f"{name} has the row number {outside[0]}, but there are {n_rows} rows.")
    mask = np.zeros(n_rows, bool)
    mask[chosen.astype(np.intp)] = True
    return mask
