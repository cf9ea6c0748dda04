"""What `help` shows: complete docstrings, and signatures without annotations.

A shared parameter or attribute is described once, on a base class, and an estimator's docstring
lists only what is its own. `complete_docstring` adds the numpydoc entries of its bases, for the
other parameters in its signature and the other attributes that it declares.
"""

import inspect
import re
from typing import Any, TypeVar

Shown = TypeVar("Shown")


def plain_signature(shown: Shown) -> Shown:
    """Leave the annotations out of the signature of a function, or of a class's public methods.

    Spelt out they fill a screen, and the docstring gives the types in words. ``__annotations__``,
    which the checks of parameters and saved models read, stays as it is.
    """
    members: list[Any] = [shown]
    if inspect.isclass(shown):
        names = {name for kind in filter(_is_ours, shown.__mro__) for name in vars(kind)}
        public = (name for name in names if name[0] != "_" or name == "__init__")
        members = [getattr(shown, name, None) for name in public]
    for function in map(inspect.unwrap, filter(inspect.isfunction, members)):
        if _is_ours(function) and not hasattr(function, "__signature__"):
            parameters = inspect.signature(function).parameters.values()
            plain = [one.replace(annotation=one.empty) for one in parameters]
            function.__signature__ = inspect.Signature(plain)
    return shown


def _is_ours(defined: object) -> bool:
    return defined.__module__.startswith("manifold_fast.")


def complete_docstring(kind: type) -> None:
    """Fill in the Parameters and Attributes of one of our estimators. The nearest entry wins."""
    own = _sections(kind)
    if "Examples" not in own:  # A base, whose entries are there to be inherited.
        return
    bases = list(filter(_is_ours, kind.__mro__[:0:-1]))
    signature = inspect.signature(kind).parameters
    declared = {name for one in (*bases, kind) for name in (*vars(one), *one.__annotations__)}

    inherited = _entries(bases, "Parameters")
    parameters = {
        name: _with_default(inherited[name], parameter.default) if name in inherited else ""
        for name, parameter in signature.items()
    }
    attributes = {
        name: entry for name, entry in _entries(bases, "Attributes").items() if name in declared
    }
    sections = {}
    for title, entries in ("Parameters", parameters), ("Attributes", attributes):
        entries |= _entries([kind], title)
        sections[title] = "\n".join(filter(None, dict.fromkeys(entries.values())))
    summary = own.pop("")
    sections |= {title: text for title, text in own.items() if title not in sections}
    parts = (f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items())
    kind.__doc__ = "\n\n".join([summary, *parts])


def _sections(kind: type) -> dict[str, str]:
    """The text under each heading of a class's docstring. The summary has the heading ""."""
    parts = re.split(r"^(\w[\w ]*)\n---+\n", inspect.cleandoc(kind.__doc__ or ""), flags=re.M)
    return dict(zip(["", *parts[1::2]], map(str.strip, parts[::2]), strict=True))


def _entries(kinds: list[type], title: str) -> dict[str, str]:
    """The entry of each name under a heading, from the last class that describes it."""
    return {
        name: entry[0]
        for kind in kinds
        for entry in re.finditer(r"^([\w, ]+).*(\n+ .*)*", _sections(kind).get(title, ""), re.M)
        for name in entry[1].replace(",", " ").split()
    }


def _with_default(entry: str, default: object) -> str:
    """The entry, with the default at the end of its first line."""
    text = f'"{default}"' if isinstance(default, str) else default
    return re.sub(r"(, default=.*)?$", f", default={text}", entry, count=1, flags=re.M)
