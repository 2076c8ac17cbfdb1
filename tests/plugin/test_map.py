"""`beet timbre-map`, and its page in headless Chromium."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from beets.ui import UserError
from playwright.sync_api import expect, sync_playwright

from beetsplug.timbre.library_map import render
from beetsplug.timbre.service import library_map
from tests.support.beet import Beet
from tests.support.library import STOCKED_TRACKS

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
MARKUP = "</script><!-- <img src=x onerror=document.title=1> <b>$data</b> &amp; %{x} \u2028 Ünï"
SEED = "Rock Song 3.1.4"


def data_of(file):
    text = file.read_text(encoding="utf-8")
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])


@pytest.fixture(scope="module")
def mapped(flagged_home, tmp_path_factory):
    """A library with a flagged album, odd tags and a missing file, and its `map.html`."""
    beet = Beet(shutil.copytree(flagged_home, tmp_path_factory.mktemp("map") / "odd #1 100%"))
    odd = "UPDATE items SET title = ?1, artist = ?1, album = ?1, genres = ?2 WHERE title = ?3"
    beet.sql(odd, MARKUP, "<i>Odd</i>", "Dub Song 1.1.1")
    beet.sql("UPDATE items SET genres = 'ROCK' WHERE title = 'Rock Song 1.1.1'")
    beet.sql("UPDATE items SET genres = '', path = ? WHERE title = 'Folk Song 1.1.1'", b"\xe9.mp3")
    assert beet("timbre-map", "-o", "map.html").stdout == ""
    return beet


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        arguments = ["--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)


@contextmanager
def opened(browser, file, width=1200):
    """The page, which must raise no error and ask for nothing but local files."""
    viewport = {"width": width, "height": 750}
    with browser.new_context(offline=True, viewport=viewport) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-ready]")
        yield page
    assert not errors
    assert all(url.startswith("file:") for url in requests)


@pytest.fixture
def page(browser, mapped):
    with opened(browser, mapped.home / "map.html") as page:
        yield page


def find(page, words):
    page.fill("#search", words)
    expect(page.locator("#found-count")).to_have_text("1 track")
    page.click("#found-list button")


def point_at(page, x, y):
    """Move the mouse to a place on the map."""
    page.mouse.move(
        *page.evaluate(
            """([x, y]) => {
                const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
                return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
            }""",
            [x, y],
        )
    )


def test_search_play_copy_and_follow_a_neighbour(page, mapped):
    find(page, "song 3.1.4 ROCK")
    expect(page.locator("#byline")).to_have_text("Rock Band 3 · Rock 3.1")
    page.wait_for_function("player.currentTime > 0")

    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    program, *arguments = page.evaluate("navigator.clipboard.readText()").split()
    assert program == "beet"
    assert SEED in mapped(*arguments).stderr

    tracks = data_of(mapped.home / "map.html")
    rows = tracks["neighbors"][tracks["title"].index(SEED)]
    [similar] = mapped.json("similar", "-n", 2 * library_map.NEIGHBORS, f"title:{SEED}")
    distances = {neighbor["id"]: neighbor["distance"] for neighbor in similar["neighbors"]}
    # Rounding can swap two that are almost equally near.
    expected = pytest.approx(list(distances.values())[: library_map.NEIGHBORS], abs=1e-5)
    assert [distances[tracks["id"][row]] for row in rows] == expected
    nearest = [tracks["title"][row] for row in rows]
    expect(page.locator("#neighbors b")).to_have_text(nearest)
    page.click("#neighbors button")
    expect(page.locator("#title")).to_have_text(nearest[0])

    find(page, "folk song 1.1.1")
    expect(page.locator("#unplayable")).to_be_visible()


def test_hover_click_and_zoom_show_tags_as_text(page, mapped):
    tracks = data_of(mapped.home / "map.html")
    row = tracks["title"].index(MARKUP)
    page.click("#legend >> text=<i>Odd</i>")
    point_at(page, tracks["x"][row], tracks["y"][row])
    expect(page.locator("#tooltip > *")).to_have_text([MARKUP, MARKUP])
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#title")).to_have_text(MARKUP)
    find(page, "uni")
    assert page.locator("img").count() == 0
    assert page.title() == "Map of sound"

    width = "plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
    point_at(page, 0.5, 0.5)
    page.mouse.wheel(0, -300)
    page.wait_for_function(f"{width} < 1.1")
    page.click("#zoom-all")
    page.wait_for_function(f"{width} > 1.1")
    page.click("#zoom-in")
    page.wait_for_function(f"{width} < 0.6")


def test_colourings_and_flagged_imports(page, mapped):
    names = page.locator("#legend span")
    assert sorted(names.all_inner_texts()) == sorted(
        ["Rock", "Techno", "Dub", "Folk", "Ambient", "<i>Odd</i>", "No genre", "Flagged"]
    )
    diamonds = "plot.data.find(trace => trace.marker?.symbol === 'diamond').x.length"
    assert page.evaluate(diamonds) == 4
    page.click("#legend >> text=Flagged")
    expect(page.locator("#found-list small")).to_have_text(["Ambient Band 8"] * 4)

    page.click("#colouring >> text=Novelty")
    page.click("#legend >> text=Most novel")
    most_novel = [track for track in mapped.json("novel", "--all") if track["novelty"] >= 0.95]
    assert len(most_novel) > len(mapped.attribute("novelty"))  # The first import stored none.
    expect(page.locator("#found-count")).to_have_text(f"{len(most_novel)} tracks")


def test_a_narrow_window(browser, mapped):
    with opened(browser, mapped.home / "map.html", width=340) as page:
        find(page, "onerror")
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        plot, panel = (page.locator(name).bounding_box() for name in ("#plot", "aside"))
        assert plot["height"] > 250
        assert plot["y"] + plot["height"] <= panel["y"]


def test_a_large_map_with_many_genres(browser, mapped, tmp_path):
    tracks, size = data_of(mapped.home / "map.html"), 3_000
    for key in "id", "url", "artist", "album", "novelty", "neighbors":
        tracks[key] = tracks[key][:1] * size
    tracks["x"], tracks["y"] = np.random.default_rng(0).random((2, size)).tolist()
    tracks["title"] = [f"Track {row}" for row in range(size)]
    tracks["genres"], tracks["genre"] = list("abcdefghijklmnopqrst"), [*range(20)] * (size // 20)
    (tmp_path / "map.html").write_text(render(tracks, ""), encoding="utf-8")
    with opened(browser, tmp_path / "map.html") as page:
        expect(page.locator("#legend button", has_text="Other genres")).to_contain_text("1,200")
        point_at(page, tracks["x"][7], tracks["y"][7])
        expect(page.locator("#tooltip b")).to_have_text("Track 7")


def test_a_query_picks_the_tracks_and_unmodelled_ones_are_counted(stocked):
    stocked.sql("DELETE FROM item_attributes WHERE key = 'timbre_model' AND entity_id = 1")
    result = stocked("timbre-map", "id:1..4", "-o", "new folder/map.html")
    assert "Skipping 1 track of the query without a model" in result.stderr
    tracks = data_of(stocked.home / "new folder" / "map.html")
    assert tracks["id"] == [2, 3, 4]
    assert [sorted(rows) for rows in tracks["neighbors"]] == [[1, 2], [0, 2], [0, 1]]

    assert "run `beet timbre`" in stocked.error("timbre-map", "id:1", "-o", "map.html")
    assert "no track matches" in stocked.error("timbre-map", "nothing", "-o", "map.html")
    assert not (stocked.home / "map.html").exists()


def test_every_track_is_on_the_map(mapped):
    assert len(data_of(mapped.home / "map.html")["id"]) == STOCKED_TRACKS + 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the file to write"),
        (["-o", "map.html"], "the library is empty"),
        (["-o", "music"], "it is a folder"),
        (["-o", "config.yaml"], "is not an HTML file"),
        (["-o", f"config.yaml{os.sep}map.html"], "is not a writable folder"),
    ],
)
def test_mistakes_get_one_sentence(beet, arguments, message):
    assert message in beet.error("timbre-map", *arguments)


def test_too_many_tracks_are_refused_before_any_work():
    service = SimpleNamespace(matching=lambda query: range(library_map.MAX_TRACKS + 1))
    with pytest.raises(UserError, match="narrow these 150,001 with a query"):
        library_map.library_map(service, [])
