"""Progress bars. An estimator turns them on for a call; engines report without being told."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_visible: ContextVar[bool] = ContextVar("progress_visible", default=False)
_settings: ContextVar[tuple[str, Mapping[str, Any]] | None] = ContextVar("bar", default=None)


@contextmanager
def show_progress(verbose: int) -> Iterator[None]:
    token = _visible.set(bool(verbose) or _visible.get())
    try:
        yield
    finally:
        _visible.reset(token)


@contextmanager
def bar_settings(description: str, settings: Mapping[str, Any] | None) -> Iterator[None]:
    """Show the bars with this description under tqdm's ``settings``, if there are any."""
    token = _settings.set((description, settings) if settings else None)
    try:
        yield
    finally:
        _settings.reset(token)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes the number of steps just finished."""
    chosen = _settings.get()
    settings = chosen[1] if chosen and chosen[0] == description else {}
    if not (_visible.get() or settings):
        yield lambda steps: None
        return
    from tqdm.auto import tqdm

    with tqdm(**{"desc": description, "total": total, **settings}) as bar:
        yield bar.update
