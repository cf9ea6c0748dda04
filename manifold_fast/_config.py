"""A report of the build and its surroundings."""

import platform
from importlib.metadata import version

import manifold_fast
from manifold_fast import _native
from manifold_fast._threads import thread_count


def show_config() -> None:
    """Print the versions, instruction set and thread count in use, as a bug report needs them.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> mf.show_config()  # doctest: +ELLIPSIS
    manifold_fast: ...
    instruction set: ...
    """
    facts = {
        "manifold_fast": manifold_fast.__version__,
        "instruction set": _native.instruction_set,
        "runnable instruction sets": ", ".join(_native.runnable_instruction_sets()),
        "threads": thread_count(),
        "platform": platform.platform(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("numpy", "scipy", "scikit-learn")},
    }
    for name, value in facts.items():
        print(f"{name}: {value}")
