"""`beet timbre-map` on a real library. test_map_page.py has the page's controls."""

import json
import os
import re
import shutil
from types import SimpleNamespace

import pytest
from beets.ui import UserError
from playwright.sync_api import expect

from beetsplug.timbre.service import library_map
from tests.support.beet import Beet
from tests.support.chromium import launched, opened, search
from tests.support.library import STOCKED_TRACKS

SEED = "Rock Song 3.1.4"
EXCLUDE = "album:'Rock 3.1'"


def data_of(file):
    text = file.read_text(encoding="utf-8")
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])


@pytest.fixture(scope="module")
def mapped(flagged_home, tmp_path_factory):
    """A library with a flagged album and singleton, odd tags and an `exclude`, and its map."""
    beet = Beet(shutil.copytree(flagged_home, tmp_path_factory.mktemp("map") / "odd #1 100%"))
    beet.configure({"timbre": {"exclude": EXCLUDE}})

    def edit(title, change, *values):
        beet.sql(f"UPDATE items SET {change} WHERE title = ?", *values, title)

    def attach(title, key, value):
        sql = "REPLACE INTO item_attributes SELECT NULL, id, ?, ? FROM items WHERE title = ?"
        beet.sql(sql, key, value, title)

    edit("Rock Song 1.1.1", "genres = ?", "ROCK; Surf; rock")
    edit("Folk Song 1.1.1", "title = '', artist = '', album = '', path = ?", b"Tape 2/\xe9.mp3")
    edit("Dub Song 1.1.1", "album_id = NULL")
    attach("Dub Song 1.1.1", "novel", "1")
    attach(SEED, "timbre_bpm", "121.5")
    attach(SEED, "timbre_energy", "nan")
    assert beet("timbre-map", "-o", "map.html").stdout == ""
    return beet


@pytest.fixture(scope="module")
def data(mapped):
    return data_of(mapped.home / "map.html")


def test_the_page_plays_and_its_commands_work(mapped, data, tmp_path):
    beet = Beet(shutil.copytree(mapped.home, tmp_path / "copy"))
    album = next(release for release in data["inbox"] if release["isAlbum"])
    permissions = ["clipboard-read", "clipboard-write"]
    with (
        launched() as browser,
        opened(browser, beet.home / "map.html", permissions=permissions) as page,
    ):

        def paste(box):
            page.click(f"{box} button")
            expect(page.locator(box)).to_contain_text("Copied")
            program, *arguments = page.evaluate("navigator.clipboard.readText()").split()
            assert program == "beet"
            return beet(*arguments)

        search(page, "song 3.1.4 ROCK", SEED)
        page.click("#found-list .entry")
        expect(page.locator("#byline")).to_have_text("Rock Band 3 · Rock 3.1")
        expect(page.locator("#player")).not_to_have_js_property("currentTime", 0)
        assert SEED in paste("#playlist").stderr

        page.click("#legend >> text=Flagged")
        page.click("#found-list .entry >> text=Ambient Song")
        expect(page.locator("#verdict")).to_contain_text(album["reason"])
        assert "Accepted 1 album;" in paste("#verdict").stderr
        page.click("#back")
        page.click("#found-list .entry >> text=Dub Song")
        assert "Accepted 1 singleton;" in paste("#verdict").stderr
    assert not beet("ls", "novel:true").stdout


def test_the_inbox_agrees_with_beet_novel(mapped, data):
    album, singleton = data["inbox"]
    assert album["novelty"] > singleton["novelty"]
    assert (album["title"], len(album["rows"])) == ("Ambient 8.1", 4)
    assert singleton["title"] == "Dub Song 1.1.1"
    line = mapped("novel", "-a").stdout
    assert f"{album['novelty']:.2f}" in line
    assert album["reason"] in line


def test_neighbours_agree_with_beet_similar_and_heed_exclude(mapped, data):
    tracks = data["tracks"]
    rows = tracks["neighbors"][tracks["title"].index(SEED)]
    [similar] = mapped.json("similar", "-n", 2 * library_map.NEIGHBORS, f"title:{SEED}")
    distances = {neighbor["id"]: neighbor["distance"] for neighbor in similar["neighbors"]}
    # Rounding can swap two that are almost equally near.
    expected = pytest.approx(list(distances.values())[: library_map.NEIGHBORS], abs=1e-5)
    assert [distances[tracks["id"][row]] for row in rows] == expected
    assert "Rock 3.1" not in {tracks["album"][row] for rows in tracks["neighbors"] for row in rows}


def test_tags_and_measures(data):
    tracks, row_of = data["tracks"], data["tracks"]["title"].index
    assert len(tracks["id"]) == STOCKED_TRACKS + 4
    genres = [data["genres"][number] for number in tracks["genres"][row_of("Rock Song 1.1.1")]]
    assert genres == ["Rock", "Surf"]
    assert data["genres"][-2:] == ["Ambient", "Surf"]
    assert tracks["album"][row_of(os.fsdecode(b"\xe9.mp3"))] == "Tape 2"
    assert (tracks["bpm"][row_of(SEED)], tracks["energy"][row_of(SEED)]) == (121.5, None)
    assert None not in tracks["novelty"]  # Though the first import stored none.


def test_a_query_picks_the_tracks_and_unmodelled_ones_are_counted(stocked):
    stocked.sql("DELETE FROM item_attributes WHERE key = 'timbre_model' AND entity_id = 1")
    result = stocked("timbre-map", "id:1..4", "-o", "new folder/map.html")
    assert "Skipping 1 track of the query without a model" in result.stderr
    tracks = data_of(stocked.home / "new folder" / "map.html")["tracks"]
    assert tracks["id"] == [2, 3, 4]
    assert [sorted(rows) for rows in tracks["neighbors"]] == [[1, 2], [0, 2], [0, 1]]

    assert "run `beet timbre`" in stocked.error("timbre-map", "id:1", "-o", "map.html")
    assert "no track matches" in stocked.error("timbre-map", "nothing", "-o", "map.html")
    assert not (stocked.home / "map.html").exists()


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
