"""Builds the site: sphinx-build -W docs build/site"""

import inspect
import re
import sys
from pathlib import Path
from types import ModuleType

from sphinx.application import Sphinx

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))  # The docstrings are the checkout's, whatever is installed.

import manifold_fast as mf  # noqa: E402

project = "manifold_fast"
release = mf.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "py:obj"
myst_heading_anchors = 3
smartquotes = False  # Quoted values are code.

# The docstrings give the types in words.
autodoc_typehints = "none"
numpydoc_show_class_members = False
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = f"{project} {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_sidebars = {"**": ["contents.html"]}
html_show_copyright = html_show_sourcelink = html_copy_source = False
html_theme_options = {"navbar_center": [], "secondary_sidebar_items": ["page-toc"]}

#: The heading of the names that each subpackage defines. All others are tools.
FAMILIES = {
    "stochastic": "t-SNE, UMAP and their relatives",
    "spectral": "Spectral methods",
    "local": "Local methods",
    "distance": "Distance methods",
    "linear": "PCA and graph embedding",
    "discriminant": "Discriminants",
    "tensor": "Tensor methods",
    "neighbors": "Neighbour search",
    "_search": "Neighbour search",
}
PUBLIC = {name: getattr(mf, name) for name in mf.__all__}


def api_section(title: str, module: ModuleType, names: list[str], text: str = "") -> str:
    head = f".. _{title}:\n\n{title}\n{'-' * len(title)}\n\n"
    head += f".. currentmodule:: {module.__name__}\n\n{text}\n\n"
    table = [".. autosummary::", ":toctree:", ":signatures: none", "", *names]
    return head + "\n   ".join(table)


def api_index() -> str:
    """Tables of the names in each ``__all__``, from which autosummary writes their pages."""
    families: dict[str, list[str]] = {title: [] for title in [*FAMILIES.values(), "Tools"]}
    modules = []
    for name, value in PUBLIC.items():
        if inspect.ismodule(value):
            modules.append(api_section(f"mf.{name}", value, value.__all__, value.__doc__))
        else:
            families[FAMILIES.get(value.__module__.split(".")[1], "Tools")].append(name)
    sections = [api_section(title, mf, names) for title, names in families.items()]
    head = "API\n===\n\nEvery name is reached from ``import manifold_fast as mf``."
    return "\n\n".join([head, *sections, *modules])


def own_members(kind: type) -> list[str]:
    """The methods and properties of a class, less its fitted attributes and scikit-learn's."""
    owners = {name: base for base in reversed(kind.__mro__) for name in vars(base)}
    return sorted(
        name
        for name, base in owners.items()
        if base.__module__.startswith("manifold_fast.")
        and hasattr(vars(base)[name], "__get__")
        and not re.fullmatch(r"_.*|.*_|set_\w+_request", name)
    )


def result_class(function: object) -> str:
    """The path of the class of ours that a function returns, unless that has its own page."""
    kind = getattr(function, "__annotations__", {}).get("return")
    is_ours = inspect.isclass(kind) and kind.__module__.startswith("manifold_fast.")
    return f"{kind.__module__}.{kind.__name__}" if is_ours and kind.__name__ not in PUBLIC else ""


autosummary_context = {
    "result_class": {name: result_class(value) for name, value in PUBLIC.items()},
    "own_members": {name: own_members(kind) for name, kind in PUBLIC.items() if name[0].isupper()},
}


def read_page(app: Sphinx, name: str, source: list[str]) -> None:
    """Fill in the pages that stand for files at the root, and turn the links to and from those."""
    text = re.sub(
        r"^```\{include\} \.\./(.*)\n```",
        lambda found: (ROOT / found[1]).read_text(encoding="utf-8"),
        source[0],
        flags=re.MULTILINE,
    )
    if text != source[0]:
        text = re.sub(r"\]\((?!http|#)", "](../", text).replace("](../docs/", "](")
    for file, page in {
        "README": "index",
        "CONTRIBUTING": "contributing",
        "CHANGELOG": "changelog",
    }.items():
        text = text.replace(f"../{file}.md", f"{page}.md")
    source[0] = text


def setup(app: Sphinx) -> None:
    (ROOT / "docs/api").mkdir(exist_ok=True)
    (ROOT / "docs/api/index.rst").write_text(api_index(), encoding="utf-8")
    app.connect("source-read", read_page)
