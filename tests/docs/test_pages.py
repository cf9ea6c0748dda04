"""Runs the Python blocks of each page: in order, in one namespace, in an empty folder."""

import re
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pytest
from support import tutorial_claims
from support.pages import PAGES, ROOT, blocks

#: The other pages take longer, or need real data.
QUICK = {"README.md", "docs/architecture.md", "docs/linear.md", "docs/local.md"}
#: Packages that the `test` extra leaves out. A page that needs one is skipped without it.
OPTIONAL = {"anndata", "harmonypy", "igraph", "scanpy"}


def run(page):
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), namespace)
    return SimpleNamespace(**namespace)


def each_page():
    for page in PAGES:
        name = page.relative_to(ROOT).as_posix()
        if blocks(page, "python"):
            marks = [] if name in QUICK else [pytest.mark.slow]
            yield pytest.param(page, id=name, marks=marks)


@pytest.mark.usefixtures("downloads")
@pytest.mark.parametrize("page", list(each_page()))
def test_the_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    try:
        names = run(page)
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL:
            raise
        pytest.skip(f"{error.name} is not installed")
    finally:
        plt.close("all")
    if page.parent.name == "tutorials":
        pictures = re.findall(r"images/(.*\.png)", page.read_text(encoding="utf-8"))
        assert sorted(pictures) == sorted(path.name for path in tmp_path.glob("*.png"))
        getattr(tutorial_claims, page.stem)(names)


def test_a_block_that_fails_is_reported_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nx = 0\n```\n```sh\nls\n```\n1. Then:\n   ```python\n   1 / x\n   ```"
    )
    with pytest.raises(ZeroDivisionError) as caught:
        run(page)
    assert caught.traceback[-1].lineno + 1 == 9
