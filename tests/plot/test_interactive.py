"""The HTML map, driven in a real browser that has no network."""

import csv
import pickle
import re
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest

import manifold_fast as mf

AWKWARD = (
    """<b>bold</b> </script><script>window.broken = 1</script> "double" 'single' &amp; %{x} $a$"""
)
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@name", " =A1", "\t=A1"]
TEXTS = [AWKWARD, *FORMULAS, 'a, "b"\nc 猫 🐈 İ', "Long " * 200 + "needle", "-1.5", None, "last"]
# Three rows of four points.
POINTS = np.c_[np.arange(12) % 4, np.arange(12) // 4]
LABELS = ["<i>a</i>"] * 4 + ["=b"] * 4 + ["<img src=x>"] * 3 + [None]

SCREEN_POSITION = """([x, y]) => {
    const plot = document.querySelector(".js-plotly-plot");
    const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
    return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""
TRACES = "document.querySelector('.js-plotly-plot').data"


@pytest.fixture(scope="module")
def browser():
    browsers = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with browsers.sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.html"


@pytest.fixture
def page(browser, path):
    """A page that must end with no error, and no request but for the file itself."""
    page = browser.new_context(offline=True, viewport={"width": 900, "height": 500}).new_page()
    requested, errors = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    # A request that the page's policy blocks is reported here.
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    assert page.evaluate("window.broken") is None
    page.close()
    assert (requested, errors) == ([path.as_uri()], [])


def move_to(page, x, y):
    page.mouse.move(*page.evaluate(SCREEN_POSITION, [float(x), float(y)]), steps=2)


def listed_rows(page, status):
    page.locator("#status").get_by_text(status).wait_for()
    rows = [int(text.split()[-1]) for text in page.locator("#rows li").all_text_contents()]
    assert page.evaluate(f"{TRACES}.at(-1).x") == POINTS[rows, 0].tolist()  # They are marked too.
    return rows


def saved_rows(page):
    with page.expect_download() as download:
        page.click("#save")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_shows_text_as_text_and_uploads_nothing(page):
    move_to(page, 0, 0)
    assert AWKWARD in page.wait_for_selector(".hovertext .nums").text_content()
    assert page.locator(".hovertext .nums .line").count() > 1
    names = ["<i>a</i>", "<img src=x>", "=b"]
    assert page.locator(".legendtext").all_text_contents() == [*names, "missing"]
    assert sorted(page.locator(".annotation-text").all_text_contents()) == names
    assert page.locator(".gtitle").text_content() == AWKWARD
    titles = {button.get_attribute("data-title") for button in page.locator(".modebar-btn").all()}
    assert {"Zoom", "Pan"} <= titles
    assert not [title for title in titles if re.search("(?i)share|cloud|studio", title or "")]


def test_a_reader_searches_lassoes_saves_clicks_recolours_and_zooms(page, path):
    data = np.random.default_rng(0).normal(size=(12, 5))
    figure = mf.plot.interactive(
        POINTS,
        LABELS,
        values={"depth": np.r_[np.nan, -np.arange(11) / 3]},
        hover=pd.DataFrame({"=<u>text</u>": TEXTS, "id": 2**60 + np.arange(12)}),
        graph=mf.neighbor_graph(data, 3),
        title=AWKWARD,
        path=path,
    )
    page.goto(path.as_uri())
    assert listed_rows(page, "12 rows.") == []
    assert_shows_text_as_text_and_uploads_nothing(page)
    assert page.title() == AWKWARD
    assert page.evaluate(f"{TRACES}.slice(0, 4).map(trace => trace.text)") == [
        list(trace.text) for trace in figure.data[:4]
    ]

    page.fill("#search", "NEEDLE")
    assert listed_rows(page, "1 row found") == [8]
    page.fill("#search", "</")
    assert listed_rows(page, "4 rows found") == [0, 1, 2, 3]
    assert page.locator("#rows li").first.text_content().startswith(AWKWARD)

    page.click('[data-title="Lasso Select"]')
    move_to(page, -0.1, -0.1)
    page.mouse.down()
    for corner in (3.1, -0.1), (3.1, 1.5), (1.5, 1.5), (1.5, 2.1), (-0.1, 2.1):
        move_to(page, *corner)
    page.mouse.up()
    assert listed_rows(page, "10 rows selected") == list(range(10))
    saved = saved_rows(page)
    assert [row["'=<u>text</u>"] for row in saved] == [
        f"'{text}" if text in FORMULAS else text for text in TEXTS[:10]
    ]
    assert list(saved[5].values()) == [
        *("5", "1", "1", "' =A1", str(2**60 + 5), "'=b", str(-4 / 3))
    ]

    page.wait_for_timeout(300)  # Sooner after the lasso, plotly would see a double click.
    move_to(page, *POINTS[10])
    page.wait_for_selector(f".hovertext:has-text('{2**60 + 10}')")
    page.mouse.down()
    page.mouse.up()
    nearest = np.argsort(np.linalg.norm(data - data[10], axis=1))[:4]
    assert listed_rows(page, "its neighbours") == nearest.tolist()

    page.select_option("select", label="depth")
    page.wait_for_selector(".colorbar")
    assert page.locator(".legendtext, .annotation-text").count() == 0

    size = page.evaluate(f"{TRACES}[0].marker.size")
    move_to(page, 1.5, 1)
    for _ in range(5):
        page.mouse.wheel(0, -200)
    page.wait_for_function(f"() => {TRACES}[0].marker.size > {size}")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"include_plotlyjs": True}], ids=["page", "plain"])
def test_the_figure_can_be_changed_and_saved_later(page, path, options):
    figure = mf.plot.interactive(POINTS, LABELS, hover=TEXTS)
    figure = pickle.loads(pickle.dumps(figure))
    figure.layout.title = mf.plot.interactive(POINTS, title=AWKWARD).layout.title
    figure.update_traces(marker_size=7).add_scatter(x=[1], y=[0.5], showlegend=False)
    figure.write_html(path, **options)
    page.goto(path.as_uri())
    page.wait_for_selector(".legendtext" if options else "#status:has-text('12 rows')")
    assert_shows_text_as_text_and_uploads_nothing(page)
    assert page.evaluate(f"[{TRACES}[0].marker.size, {TRACES}[4].y[0]]") == [7, 0.5]
    assert page.locator("#search").count() == (not options)


@pytest.mark.slow
def test_a_notebook_shows_the_page_of_a_bare_map(page, path):
    path.write_text(mf.plot.interactive(POINTS)._repr_mimebundle_()["text/html"], "utf-8")
    page.goto(path.as_uri())
    frame = page.frame_locator("iframe")
    frame.get_by_text("12 rows.").wait_for()
    frame.locator("#search").fill("row 11")
    frame.get_by_text("1 row found").wait_for()


@pytest.mark.slow
def test_the_map_of_wordnet_with_its_texts_is_under_ten_megabytes(data_folder, path):
    data = np.load(data_folder / "wordnet_minilm.npz")
    texts = data["text"].item().decode().split("\n")
    Y = np.random.default_rng(0).normal(size=(len(texts), 2))  # No map compresses worse.
    mf.plot.interactive(Y, data["label_names"][data["y"]], hover=texts, path=path)
    assert path.stat().st_size < 10e6


def test_a_quantity_is_one_trace_with_a_colour_scale():
    [trace] = mf.plot.interactive([[0, 0], [1, 1]], values=[3, 5]).data
    assert list(trace.marker.color) == [3, 5]
    assert list(trace.text) == ["row 0", "row 1"]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_hover_text_names_the_columns_of_any_table(kind):
    hover = kind({"name": ["a", None], "count": [None, 3], "note": ["word " * 13, ""]})
    [trace] = mf.plot.interactive([[0, 0], [1, 1]], hover=hover).data
    assert list(trace.text) == [
        f"<b>name</b> a<br><b>count</b> <br><b>note</b> {'word ' * 12}<br>word ",
        "<b>name</b> <br><b>count</b> 3<br><b>note</b> ",
    ]


def test_hundreds_of_classes_share_a_trace_and_keep_their_colours():
    labels = np.arange(-1, 300)
    [trace] = mf.plot.interactive(np.c_[labels, labels], labels).data
    colours = [trace.marker.colorscale[code][1] for code in trace.marker.color]
    assert len(set(colours)) == 301
    assert colours[8] == mf.plot.interactive([[0, 0]], [7]).data[0].marker.color


def test_the_graph_of_other_rows_is_refused():
    with pytest.raises(ValueError, match="built for 5 rows"):
        mf.plot.interactive(POINTS, graph=mf.neighbor_graph(POINTS[:5], 2))


def test_dates_as_values_are_shown_and_saved_as_dates(page, path):
    days = [f"20{year}-03-01" for year in range(10, 21)]
    mf.plot.interactive(POINTS, values={"day": pd.to_datetime([*days, None])}, path=path)
    page.goto(path.as_uri())
    page.wait_for_selector(".colorbar")
    ticks = page.locator(".colorbar text").all_text_contents()
    assert {days[0], days[-1]} <= set(ticks) <= set(days)
    move_to(page, *POINTS[5])
    page.wait_for_selector(f".hovertext:has-text('{days[5]}')")
    page.fill("#search", "-03-")
    assert listed_rows(page, "11 rows found") == list(range(11))
    assert [row["day"] for row in saved_rows(page)] == days
