"""Sends rows to their shards through Dask's shuffle, which holds them on disk meanwhile."""

import pickle
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from manifold_fast._types import IndexArray
from manifold_fast.distributed._blocks import on_block, task
from manifold_fast.distributed._passes import Passes, Piece, current_client

#: Gives each shard in turn the places of its rows in a piece.
Router = Callable[[Piece], Iterable[IndexArray]]


def shard_tasks(
    passes: Passes, route: Router, n_shards: int, function: Callable[[Piece], Any]
) -> list[Delayed]:
    """A task for each shard, which applies the function to its rows. An empty one gives None."""
    parcels = dd.from_delayed(passes.tasks(partial(_pack, route)), _frame({}), verify_meta=False)
    # Dask's own choice is peer-to-peer wherever a client exists, even if it is not the scheduler.
    method = "disk" if current_client() is None else "p2p"
    shards = parcels.set_index("shard", divisions=[*range(n_shards + 1)], shuffle_method=method)
    shared = dask.delayed([function], traverse=False)
    return [task(_unpack)(shared, shard) for shard in shards.to_delayed()]


def _frame(parcels: dict[int, bytes]) -> pd.DataFrame:
    """A row of the frame is all that one block sends to one shard, so any kind of rows can go."""
    contents = pd.array(list(parcels.values()), pd.ArrowDtype(pa.large_binary()))
    return pd.DataFrame({"shard": pd.array(list(parcels), "int64"), "parcel": contents})


def _pack(route: Router, piece: Piece) -> pd.DataFrame:
    routes = ((shard, places) for shard, places in enumerate(route(piece)) if len(places))
    return _frame(
        {shard: pickle.dumps(Piece(piece.ids[at], piece.rows[at]), 5) for shard, at in routes}
    )


def _unpack(shared: list[Callable[[Piece], Any]], shard: pd.DataFrame) -> Any:
    if not len(shard):
        return None
    with on_block(0):
        return shared[0](Piece.joined([pickle.loads(parcel) for parcel in shard["parcel"]]))
