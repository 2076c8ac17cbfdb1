"""The map's page in headless browsers, on made-up data. test_map.py has the real command."""

import wave

import numpy as np
import pytest
from playwright.sync_api import expect

from beetsplug.timbre.library_map import render
from tests.support import firefox
from tests.support.chromium import LIT_SPOT, drag_fingers, launched, lit_spot, opened, search

MARKUP = "</script><!-- <img src=x onerror=document.title=1> <b>$data</b> &amp; %{x} \u2028 Ünï"
MOVEMENT = "Symphony No. 5 in C minor, Op. 67, “Schicksal”, as revised in 1809: II. Andante"
ARABIC = "ألف ليلة وليلة - الجزء الأول من الحفلة الكاملة في دار الأوبرا المصرية بالقاهرة"
APOSTROPHE = "Don\N{RIGHT SINGLE QUOTATION MARK}t Go"


def write_page(folder, size):
    """Track n has the next eight as neighbours. From 350 to 599 are flagged, in albums of ten."""
    with wave.open(str(folder / "silence.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 120))
    rows = range(size)
    x, y = np.random.default_rng(0).random((2, size)).tolist()
    tracks = {
        "id": [row + 1 for row in rows],
        "url": [f"{(folder / 'silence.wav').as_uri()}?{row}" for row in rows],
        "artist": ["Band"] * size,
        "title": [f"Track {row:03}" for row in rows],
        "album": ["Album"] * size,
        "genres": [[row % 20] for row in rows],
        "x": x,
        "y": y,
        "novelty": [0.1] * size,
        "energy": [0.9, 0.1] + [None] * (size - 2),
        "bpm": [60, 128.4, 119.6] + [None] * (size - 3),
        "neighbors": [[(row + n) % size for n in range(1, 9)] for row in rows],
    }
    tracks["title"][:4] = MARKUP, MOVEMENT, ARABIC, APOSTROPHE
    tracks["artist"][:6] = MARKUP, "Dvořák", "Band", "Røyksopp", "!!!", "AC/DC"
    tracks["genres"][6] = [0, 20]
    tracks["url"][7] = (folder / "missing.wav").as_uri()
    x[1], y[1], x[3], y[3] = 0.55, 0.55, 0.02, 0.02
    inbox = [
        {"id": n, "isAlbum": True, "artist": "New", "title": f"Album {n}", "novelty": 0.99}
        | {"reason": MARKUP, "rows": list(range(350 + 10 * n, 360 + 10 * n))}
        for n in reversed(range(25))
    ]
    genres = ["<i>Odd</i>", *(f"Style {n}" for n in range(1, 20)), "Trip Hop"]
    text = render({"tracks": tracks, "genres": genres, "inbox": inbox}, MARKUP)
    (folder / "map.html").write_text(text, encoding="utf-8")
    return folder / "map.html"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_page(tmp_path_factory.mktemp("page"), 600)


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def page(chromium, file):
    with opened(chromium, file) as page:
        yield page


def expect_playing(page, row):
    expect(page.locator("#player")).to_have_js_property("paused", False)
    assert page.evaluate("player.src").endswith(f"?{row}")


def test_tags_stay_text(page):
    search(page, "uni onerror", MARKUP)
    page.mouse.move(*lit_spot(page))
    expect(page.locator("#tooltip > *")).to_have_text([MARKUP, f"{MARKUP} · Album"])
    page.mouse.click(*lit_spot(page))
    expect(page.locator("#title")).to_have_text(MARKUP)
    page.click("#legend >> text=Flagged")
    expect(page.locator(".release").first).to_contain_text(MARKUP)
    expect(page.locator("#legend")).to_contain_text("<i>Odd</i>")
    assert page.locator("img").count() == 0
    assert page.title() == "Map of sound"


def test_search_overlooks_spelling_and_the_legend(page):
    page.click("#legend >> text=Style 9")
    for words in "royksopp", "RØYKSOPP", "don't", "dont go":
        search(page, words, APOSTROPHE)
        search(page, "nothing (")
    search(page, "dvorak", MOVEMENT)
    search(page, "ليلة", ARABIC)
    search(page, "!!!", "Track 004")
    search(page, "acdc", "Track 005")
    search(page, "trip-hop", "Track 006")


def test_matches_out_of_sight_are_brought_into_it(page):
    search(page, "royksopp", APOSTROPHE)
    page.click("#zoom-in")
    assert lit_spot(page) is None
    search(page, "royksopp go", APOSTROPHE)
    assert lit_spot(page)


def test_hops_can_be_retraced_and_only_a_choice_changes_the_music(page):
    page.fill("#search", "track 10")
    page.dblclick("#found-list >> text=Track 103")
    expect_playing(page, 103)
    page.dblclick("#neighbors >> text=Track 105")
    expect_playing(page, 105)
    page.click("#back")
    expect(page.locator("#title")).to_have_text("Track 103")
    page.click("#back")
    expect(page.locator("#found-list [aria-current=true] b")).to_have_text("Track 103")
    expect(page.locator("#found-list")).to_be_visible()

    search(page, "dvorak", MOVEMENT)
    page.click("#legend >> text=Style 9")
    page.select_option("#colouring", "Tempo")
    expect_playing(page, 103)
    page.click("#playing")
    expect(page.locator("#title")).to_be_visible()


def test_the_whole_inbox_is_listed_by_album(page):
    page.click("#legend >> text=Flagged")
    page.locator("#found-list .entry").last.scroll_into_view_if_needed()
    expect(page.locator("#found-list .entry")).to_have_count(250)
    names = [f"New · Album {n}" for n in reversed(range(25))]
    expect(page.locator(".release b")).to_have_text(names)


def test_colourings(page):
    entries = page.locator("#legend button")
    expect(entries.last).to_have_text("Other genres240")
    page.select_option("#colouring", "Energy")
    expect(entries).to_have_text(["Flagged250", "Calm1", "Intense1", "Not measured598"])
    page.select_option("#colouring", "Tempo")
    page.click("#legend >> text=120 to 139")
    expect(page.locator("#found-list b")).to_have_text([MOVEMENT, ARABIC])
    page.click("#found-list .entry")
    facts = ["Style 1", "Novelty 0.10", "Energy 0.10", "128 BPM"]
    expect(page.locator("#facts > *")).to_have_text(facts)


def test_long_titles_are_whole(page):
    overflowing = "(nodes) => nodes.filter((node) => node.scrollWidth > node.clientWidth).length"
    for words, title in ("dvorak", MOVEMENT), ("ليلة", ARABIC):
        search(page, words, title)
        page.mouse.move(*lit_spot(page))
        expect(page.locator("#tooltip b")).to_have_text(title)
        assert not page.locator("#tooltip, #tooltip b, .entry, .entry b").evaluate_all(overflowing)
    page.click("#found-list .entry")
    expect(page.locator("#playing")).to_have_css("direction", "rtl")  # So its end is what is cut.


def test_failures_to_play_and_to_copy_are_told(page):
    search(page, "track 007", "Track 007")
    page.click("#found-list .entry")
    expect(page.locator("#unplayable")).to_be_visible()
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error()) }")
    page.click("#playlist button")
    expect(page.locator("#playlist")).to_contain_text("press Ctrl+C")
    assert page.evaluate("getSelection().toString()") == "beet simplaylist id:8"


def test_the_keyboard(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("/")
    page.keyboard.type("track 59")
    press("Tab")
    expect(page.locator(":focus b")).to_have_text("Track 059")
    press("ArrowDown", "Enter", "ArrowDown", "ArrowDown", "Enter")
    expect(page.locator(":focus")).to_have_text("Track 161")
    press("Escape")
    expect(page.locator(":focus b")).to_have_text("Track 159")

    search(page, "dvorak", MOVEMENT)
    x, y = lit_spot(page)
    page.focus("#plot")
    press("ArrowRight", "ArrowUp")
    assert lit_spot(page) == pytest.approx([x - 30, y + 30], abs=1)
    expect(page.locator("#tooltip b")).to_have_text(MOVEMENT)
    press("Enter")
    expect_playing(page, 1)
    press("Tab", "Tab", "Enter")
    expect(page.locator(":focus")).to_have_attribute("aria-pressed", "true")


def test_the_mouse(page):
    search(page, "dvorak", MOVEMENT)
    page.click("#zoom-all")
    x, y = lit_spot(page)
    page.mouse.move(x - 40, y)
    page.mouse.wheel(0, -300)
    page.mouse.down()
    page.mouse.move(x - 40, y + 50)
    page.mouse.up()
    assert lit_spot(page) == pytest.approx([x + 40, y + 50], abs=2)
    expect(page.locator("#track")).to_be_hidden()  # A drag is no click.
    page.mouse.click(x + 40, y + 50)
    expect(page.locator("#title")).to_have_text(MOVEMENT)
    page.dblclick("#neighbors >> text=Track 005")
    expect_playing(page, 5)


@pytest.mark.parametrize(("width", "height"), [(667, 331), (340, 640)])
def test_a_phone(chromium, file, width, height):
    with opened(chromium, file, width, height, has_touch=True, is_mobile=True) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator("#plot").bounding_box()["height"] > 240
        for control in "#zoom-all", "#search", "#player":
            expect(page.locator(control)).to_be_in_viewport(ratio=1)

        search(page, "dvorak", MOVEMENT)
        x, y = lit_spot(page)
        drag_fingers(page, [(x - 60, y), (x - 20, y)], [(x - 80, y), (x, y)])
        assert lit_spot(page) == pytest.approx([x + 40, y], abs=2)
        page.touchscreen.tap(x + 50, y + 10)
        expect(page.locator("#title")).to_have_text(MOVEMENT)


def test_a_crowded_map(chromium, tmp_path):
    with opened(chromium, write_page(tmp_path, 12_000)) as page:
        page.click("#legend >> text=Other genres")
        box = page.locator("#plot").bounding_box()
        middle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
        assert lit_spot(page) == pytest.approx(middle, abs=20)
        expect(page.locator("#found-count")).to_have_text("4,800 tracks")
        assert page.locator("#found-list .entry").count() < 1_000


def test_firefox(file, tmp_path):
    with firefox.opened(file, tmp_path) as tab:
        tab.press(*"/royksopp don't", "Tab", "Enter", "Down", "Enter")
        assert tab.evaluate("document.activeElement.textContent") == "Track 004"
        assert tab.evaluate("[player.paused, player.src.slice(-2)]") == [False, "?4"]

        tab.press(*"/dvorak", "Down")
        spot = f"await ({LIT_SPOT})()"
        x, y = tab.evaluate(spot)
        tab.drag((x, y), (x + 50, y + 20))
        tab.press("Right")
        assert tab.evaluate(spot) == pytest.approx([x + 20, y + 20], abs=2)
        assert tab.evaluate("tooltip.querySelector('b').textContent") == MOVEMENT
        tab.drag((x + 20, y + 20))
        assert tab.evaluate("document.querySelector('#title').textContent") == MOVEMENT
