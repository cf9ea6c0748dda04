"""Progress bars. An estimator turns them on for a call; engines report without being told."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_visible: ContextVar[bool] = ContextVar("progress_visible", default=False)


@contextmanager
def show_progress(verbose: int) -> Iterator[None]:
    token = _visible.set(bool(verbose) or _visible.get())
    try:
        yield
    finally:
        _visible.reset(token)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes the number of steps just finished."""
    if not _visible.get():
        yield lambda steps: None
        return
    from tqdm.auto import tqdm

    with tqdm(desc=description, total=total) as bar:
        yield bar.update
