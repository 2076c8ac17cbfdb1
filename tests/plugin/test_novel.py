"""The listings of `beet novel`."""

import shutil

import pytest
from beets.ui import UserError

from beetsplug.timbre.commands.novel import command
from beetsplug.timbre.demo.music import write_album
from tests.support.library import STOCKED_TRACKS

KEYS = {"path", "novelty", "outside", "score", "genre"}


@pytest.fixture(scope="module")
def arrivals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arrivals")
    write_album(folder, "ambient", 8)
    write_album(folder, "rock", 1, 3)
    return folder


def test_an_empty_inbox_points_to_all(stocked):
    result = stocked("novel")
    assert not result.stdout
    assert "--all" in result.stderr


def test_the_inbox_lists_flagged_music_with_its_reason(flagged):
    tracks = flagged.json("novel")
    assert len(tracks) == 4
    assert all(track.keys() >= KEYS and "Ambient" in track["path"] for track in tracks)
    assert all(track["flagged"] and track["fits"] is None for track in tracks)
    # Flagged music is not part of the reference.
    assert not any("Ambient" in near["name"] for track in tracks for near in track["nearest"])
    [album] = flagged.json("novel", "-a")
    assert album["path"] == str(flagged.directory / "Ambient Band 8" / "Ambient 8.1")
    assert album["outside"]
    [line] = flagged.lines("novel", "-a")
    assert line.startswith(f"{album['novelty']:.2f}  Ambient Band 8 - Ambient 8.1")
    assert line.endswith(f"[{album['reason']}]")
    assert "no beat" in line
    assert album["genre"] not in line  # Nothing is close, so nothing is named.
    assert flagged.lines("novel", "-p") == [track["path"] for track in tracks]
    assert flagged.lines("novel", "-f", "$track", "track:2") == ["02"]
    assert "Nothing in the inbox matches" in flagged("novel", "rock").stderr


def test_all_ranks_by_the_stored_novelty_until_a_rescan(stocked):
    stocked("novel", "--rescan")
    stored = stocked.attribute("novelty")
    tracks = stocked.json("novel", "--all")
    assert {track["id"]: track["novelty"] for track in tracks} == {
        id_: float(value) for id_, value in stored.items()
    }
    ranks = [(track["novelty"], track["score"]) for track in tracks]
    assert ranks == sorted(ranks, reverse=True)
    assert stocked.json("novel", "--all", "-l", 7)[-1]["id"] == tracks[6]["id"]
    usual = tracks[-1]
    assert usual["fits"] == usual["genre"]
    assert usual["genre"] in usual["path"]
    assert usual["reason"] == f"fits {usual['fits']}; close to {usual['nearest'][0]['name']}"
    assert not usual["outside"]

    stocked("modify", "-y", f"id:{usual['id']}", "novelty=1")
    [edited] = stocked.json("novel", "--all", f"id:{usual['id']}")
    assert (edited["novelty"], edited["outside"]) == (1, True)
    stocked.sql("DELETE FROM album_attributes")
    assert "Scored 224 tracks" in stocked("novel", "--rescan").stderr
    assert stocked.attribute("novelty") == stored
    assert len(stocked.attribute("album_novelty", "album")) == STOCKED_TRACKS / 4
    assert not stocked.attribute("novel")


def test_a_track_is_never_judged_against_its_own_album(stocked):
    stocked.sql("UPDATE items SET album_id = NULL WHERE id = 1")
    album_of = dict(stocked.sql("SELECT id, ifnull(album_id, 0) FROM items"))
    for track in stocked.json("novel", "--all"):
        assert all(album_of[near["id"]] != album_of[track["id"]] for near in track["nearest"])


def test_everything_works_without_genres_and_tags_add_no_line(flagged):
    flagged.sql("UPDATE items SET genres = '', title = title || char(10) || 'more'")
    assert {track["genre"] for track in flagged.json("novel")} == {None}
    lines = flagged.lines("novel")
    assert len(lines) == 4
    assert all("no beat" in line for line in lines)
    flagged.sql("DELETE FROM item_attributes WHERE key = 'timbre_model' AND entity_id = 228")
    assert flagged("novel", "id:228").stdout.endswith("[not analysed]\n")
    assert "genre tags" in flagged.error("novel", "--rule", "knn")


def test_files_are_scored_and_nothing_is_stored(stocked, arrivals, tmp_path):
    folder = shutil.copytree(arrivals, tmp_path / "new")
    (folder / "Rock 1.3" / "cover.txt").write_text("not music")
    (folder / "Rock 1.3" / "05.flac").write_text("not music either")
    before = stocked.database.read_bytes()
    foreign, known = stocked.json("novel", "-a", "--all", "--files", folder)
    assert (foreign["path"], foreign["outside"]) == (str(folder / "Ambient 8.1"), True)
    assert (known["path"], known["outside"]) == (str(folder / "Rock 1.3"), False)
    assert known["fits"] == "Rock"
    assert foreign["score"] > known["score"]

    files = folder / "Ambient 8.1" / "01.flac", folder / "Rock 1.3"
    result = stocked("novel", "-f", "$title", "--files", *files)
    assert result.stdout == "Ambient Song 8.1.1\n"
    assert "1 of 5 tracks" in result.stderr
    assert "05.flac" in result.stderr
    assert "cover.txt" not in result.stderr
    assert stocked.database.read_bytes() == before
    assert "nowhere" in stocked.error("novel", "--files", "nowhere")
    assert "not a music file" in stocked.error("novel", "--files", folder / "Rock 1.3/cover.txt")


def test_against_picks_the_reference(stocked):
    before = stocked.database.read_bytes()
    query = "'artist:Rock Band' , genres:techno , genres:dub"
    albums = stocked.json("novel", "-a", "--all", "--against", query)
    folk = [album for album in albums if "Folk" in album["path"]]
    assert albums[:14] == folk
    assert all(album["outside"] and album["genre"] != "Folk" for album in folk)
    result = stocked("novel", "--against", query, "-f", "$genres", "genres:folk")
    assert "rough" in result.stderr
    assert set(result.stdout.split()) == {"Folk"}
    assert stocked.database.read_bytes() == before
    assert "--against matches no" in stocked.error("novel", "--against", "artist:nobody")


@pytest.mark.parametrize("distance", ["default", "likelihood"])
def test_ratio_reject_is_stricter_with_a_lower_s(stocked, arrivals, distance):
    options = "novel", "--distance", distance, "--rule", "ratio"
    [foreign, known] = stocked.json(*options, "-s", 12, "-a", "--all", "--files", arrivals)
    assert "Ambient" in foreign["path"]
    assert foreign["score"] > known["score"]
    assert not known["outside"]
    tracks = stocked.json(*options, "-s", 0, "--all", "genres:dub")
    rejected = [track["score"] for track in tracks if track["outside"]]
    assert min(rejected) > max(track["score"] for track in tracks if not track["outside"])
    assert len(stocked.json(*options, "-s", 2, "genres:dub")) < len(rejected)


def test_knn_reject_lists_tracks_whose_neighbours_disagree(stocked):
    stocked.sql("UPDATE items SET genres = 'ROCK; Loud' WHERE genres = 'Rock' AND id % 2")
    stocked.sql("UPDATE items SET genres = 'Folk ' || id WHERE genres = 'Folk'")
    rejected = stocked.json("novel", "--rule", "knn", "-k", 3)
    assert len(rejected) == 56
    assert all("Folk" in track["path"] and track["fits"] is None for track in rejected)
    assert not stocked.json("novel", "-k", 1)


def test_small_and_mostly_unanalysed_libraries_get_a_warning_or_a_sentence(stocked):
    forget = "DELETE FROM item_attributes WHERE entity_id > ?"
    stocked.sql(forget, 60)
    result = stocked("novel", "--all")
    assert len(result.stdout.splitlines()) == 60
    assert "rough: only 60 of the library's 224 tracks" in result.stderr
    assert "Skipping 164 tracks" in result.stderr
    assert "beet timbre" in stocked.error("novel", "--all", "id:100")
    stocked.sql("DELETE FROM items WHERE id > 60")
    assert "rough: there is too little" in stocked("novel", "--rescan").stderr
    stocked.sql("DELETE FROM items WHERE id > 1")
    assert "at least 5 tracks" in stocked.error("novel", "--all")
    stocked.sql(forget, 0)
    assert "beet timbre" in stocked.error("novel", "--rescan")


def test_an_empty_library_gets_a_sentence(beet, arrivals):
    assert "inbox is empty" in beet("novel").stderr
    assert "no tracks" in beet("novel", "--all").stderr
    assert "library is empty" in beet.error("novel", "--files", arrivals)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--accept --rescan", "does not go with"),
        ("--rule knn -s 1", "-s goes with"),
        ("-k 0", "-k must"),
        ("-s nan", "-s must"),
        ("--files", "--files needs"),
        ("--all -l 0", "--limit must"),
        ("--accept --all", "needs a query"),
        ("--fitting", "goes with --accept"),
    ],
)
def test_wrong_options_get_a_sentence(options, words):
    novel = command()
    with pytest.raises(UserError, match=words):
        novel.func(None, *novel.parse_args(options.split()))
