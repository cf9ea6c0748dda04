"""Refuses a job that cannot fit in memory before it starts."""

from manifold_fast._system import available_memory

# Jobs up to this size are never refused.
_ALWAYS_FITS = 64 * 2**20


def affordable_bytes(wanted: int) -> int:
    """``wanted``, capped at the available memory."""
    return wanted if wanted <= _ALWAYS_FITS else min(wanted, max(available_memory(), _ALWAYS_FITS))


def require_memory(n_bytes: float, job: str, alternative: str) -> None:
    """Raise MemoryError with the estimate, and with ``alternative``: the option that scales."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB is "
            f"available. {alternative}"
        )


def require_graph_memory(n_points: int, n_neighbors: int, bytes_per_edge: int) -> None:
    """`require_memory` for a fit whose peak grows with the edges of its neighbour graph."""
    n_edges = n_points * min(n_neighbors, n_points - 1)
    require_memory(bytes_per_edge * n_edges, f"A fit on {n_edges:,} edges", "Use fewer neighbours.")
