import re
import shutil

import pytest

import manifold_fast as mf

AWKWARD = (
    """<b>bold</b> </script><script>window.broken = 1</script> "double" 'single' &amp; %{x} $a$"""
)

SCREEN_POSITION = """([x, y]) => {
    const plot = document.querySelector(".js-plotly-plot");
    const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
    return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("saved_by", ["path", "write_html"])
def test_the_saved_map_works_offline_uploads_nothing_and_shows_text_as_text(tmp_path, saved_by):
    browsers = pytest.importorskip("playwright.sync_api")
    path = tmp_path / "map.html"
    labels, hover = ["<i>a</i>", "b", "b"], ["first", AWKWARD, "third"]
    figure = mf.plot.interactive(
        [[0, 0], [1, 1], [2, 3]], labels, hover=hover, title=AWKWARD, path=path
    )
    if saved_by == "write_html":
        figure.write_html(path)

    with browsers.sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_context(offline=True).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector(".legendtext")
        page.mouse.move(*page.evaluate(SCREEN_POSITION, [1, 1]), steps=3)

        assert page.wait_for_selector(".hovertext .nums").text_content() == AWKWARD
        assert page.locator(".legendtext").all_text_contents() == ["<i>a</i>", "b"]
        assert page.locator(".gtitle").text_content() == AWKWARD
        assert page.evaluate("window.broken") is None
        buttons = page.locator(".modebar-btn").all()
        titles = {button.get_attribute("data-title") for button in buttons}
        assert {"Zoom", "Pan"} <= titles
        assert not [title for title in titles if re.search("(?i)share|cloud|studio", title or "")]
        assert requested == [path.as_uri()]


def test_a_quantity_is_one_trace_with_a_colour_scale():
    [trace] = mf.plot.interactive([[0, 0], [1, 1]], values=[3, 5]).data
    assert list(trace.marker.color) == [3, 5]
    assert list(trace.text) == ["row 0", "row 1"]
