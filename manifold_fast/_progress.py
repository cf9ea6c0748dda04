"""Progress bars. An estimator turns them on for a call; engines report without being told.

A stage that knows its steps counts them with `progress`. Any other time belongs to a named `stage`,
or else to the call itself. A thread draws its bar from the kernels' parallel loops: the number of
the current one, and how much of it is done. The same thread keeps every bar's clock running.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any

from manifold_fast import _native

# The seconds between redraws. A stage that takes less than two of them gets no line.
_INTERVAL = 0.25
_PASS_FORMAT = "{l_bar}{bar}| [{elapsed}{postfix}]"


def _new_bar(**settings: Any) -> Any:
    from tqdm.auto import tqdm

    return tqdm(**settings)


class _Display:
    """Shows one stage of a call at a time."""

    def __init__(self, name: str) -> None:
        self.name = name
        #: The current stage: its name, the bar on which it counts its steps, or None.
        self.stage: Any = None
        self.meter = _native.kernels.LoopMeter()
        self.has_ended = threading.Event()
        self._lock = threading.Lock()
        self._bar: Any = None
        self._n_earlier_loops = 0

    def switch(self, stage: Any, *, is_done: bool = True) -> Any:
        """End the line of the current stage, and return that stage."""
        with self._lock:
            if self._bar is not None:
                self._bar.n = 1 if is_done else self._bar.n
                self._bar.close()
            self._bar, self._n_earlier_loops = None, self.meter.read()[0]
            previous, self.stage = self.stage, stage
        return previous

    def keep_drawing(self) -> None:
        while not self.has_ended.wait(_INTERVAL):
            with self._lock:
                if isinstance(self.stage, str):
                    self._draw_loops()
                elif self.stage is not None:
                    self.stage.refresh()

    def _draw_loops(self) -> None:
        if self._bar is None:
            self._bar = _new_bar(
                desc=self.stage,
                total=1,
                leave=self.stage is not self.name,
                delay=_INTERVAL / 2,
                mininterval=0,
                miniters=-1,  # A new pass moves the bar back, and that too must be drawn.
                smoothing=0,
                bar_format=_PASS_FORMAT,
            )
        n_loops, n_done, n_chunks = self.meter.read()
        if n_loops > self._n_earlier_loops:
            self._bar.n = min(n_done / max(n_chunks, 1), 1)
            self._bar.set_postfix_str(f"pass {n_loops - self._n_earlier_loops}", refresh=False)
        self._bar.update(0)


_display: ContextVar[_Display | None] = ContextVar("progress", default=None)
_settings: ContextVar[tuple[str, Mapping[str, Any]] | None] = ContextVar("bar", default=None)


@contextmanager
def show_progress(verbose: int, name: str) -> Iterator[None]:
    """Show the stages of a call, and then a line with its name and its whole time."""
    if not verbose or _display.get() is not None:
        yield
        return
    display, start = _Display(name), perf_counter()
    drawer = threading.Thread(target=display.keep_drawing, daemon=True)
    drawer.start()
    token = _display.set(display)
    try:
        with display.meter, _showing(display, name):
            yield
    finally:
        _display.reset(token)
        display.has_ended.set()
        drawer.join()
    whole = "{l_bar}{bar}| " + f"[{perf_counter() - start:.1f} s in all]"
    _new_bar(desc=name, total=1, initial=1, bar_format=whole).close()


@contextmanager
def _showing(display: _Display | None, stage: Any) -> Iterator[None]:
    if display is None:
        yield
        return
    previous, is_done = display.switch(stage), False
    try:
        yield
        is_done = True
    finally:
        display.switch(previous, is_done=is_done)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Name work that cannot count its steps, unless it is part of another stage."""
    display = _display.get()
    with _showing(display if display and display.stage is display.name else None, name):
        yield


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
    chosen, display = _settings.get(), _display.get()
    settings = chosen[1] if chosen and chosen[0] == description else {}
    if not (display or settings):
        yield lambda steps: None
        return
    with (
        _showing(display, None),  # The line before this one ends first.
        _new_bar(**{"desc": description, "total": total, **settings}) as bar,
        _showing(display, bar),
    ):
        yield bar.update
