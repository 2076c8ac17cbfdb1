from pathlib import Path

import pytest

from beetsplug.timbre.demo.music import write_album

SEED = "title:Rock Song 1.1.1"
LIKE = "sounds_like:\"title:'Rock Song 1.1.1'\""
TERM = "sounds_like:title:'Rock Song 1.1.1'"


def test_the_empty_query_gives_every_track_its_neighbors(stocked):
    records = stocked.json("similar", "", "--other-artists", "-n", 5)
    artists = dict(stocked.sql("SELECT id, artist FROM items"))
    assert [str(record["id"]) for record in records] == stocked.lines("ls", "-f", "$id")
    pairs = [(artists[r["id"]], artists[n["id"]]) for r in records for n in r["neighbors"]]
    assert len(pairs) == 5 * len(artists)
    assert all(own != other for own, other in pairs)
    assert sum(own.split()[0] == other.split()[0] for own, other in pairs) > 0.9 * len(pairs)
    distances = [[n["distance"] for n in record["neighbors"]] for record in records]
    assert all(row == sorted(row) for row in distances)
    assert all(Path(record["path"]).is_file() for record in records)


def test_stdout_has_only_the_neighbors_less_the_excluded(stocked):
    stocked.configure(timbre={"exclude": "album:'Rock 1.'"})
    done = stocked("similar", SEED, "-f", "$title|$distance")
    titles, distances = zip(*(line.split("|") for line in done.stdout.splitlines()), strict=True)
    assert done.stderr == "Like Rock Band 1 - Rock Song 1.1.1:\n"
    assert len(titles) == 10
    assert all(title.startswith("Rock") and "Song 1." not in title for title in titles)
    assert sorted(distances) == list(distances)
    assert float(distances[-1]) > 0


@pytest.mark.parametrize("distance", ["default", "likelihood"])
def test_similar_albums(stocked, distance):
    options = "-a", "-n", 3, "--other-artists", "--distance", distance
    [record] = stocked.json("similar", "album:Dub 2.1", *options)
    assert Path(record["path"]).name == "Dub 2.1"
    artists = [Path(neighbor["path"]).parent.name for neighbor in record["neighbors"]]
    assert [artist[:8] for artist in artists] == ["Dub Band"] * 3
    assert "Dub Band 2" not in artists


def test_nothing_to_work_with_gets_one_sentence(beet, stocked):
    assert "the library is empty" in beet.error("similar", "")
    assert "no album matches" in stocked.error("similar", "-a", "nothing-like-this")
    assert "name some music" in stocked.error("similar")


def test_sounds_like_sorts_as_similar_does(stocked):
    stocked.configure(timbre={"sounds_like": 12})
    [similar] = stocked.json("similar", SEED, "-n", 11)
    expected = [str(track["id"]) for track in [similar, *similar["neighbors"]]]
    assert stocked.lines("ls", TERM, "similarity-", "-f", "$id") == expected
    # A flexible attribute makes beets match in Python, not in SQL.
    assert stocked.lines("ls", "^mood:x", TERM, "similarity-", "-f", "$id") == expected
    assert len(stocked.lines("ls", f"^{TERM}")) == 224 - 12


def test_sounds_like_leaves_out_outliers_and_exclusions(stocked):
    stocked.configure(timbre={"exclude": "genres:Rock ^artist:'Band 1' ^artist:'Band 2'"})
    assert sorted(stocked.lines("ls", TERM, "-f", "$artist")) == sorted(
        ["Rock Band 1", "Rock Band 2"] * 8
    )
    albums = stocked.lines("ls", "-a", TERM, "similarity-", "-f", "$album")
    assert albums[0] == "Rock 1.1"
    assert sorted(albums) == ["Rock 1.1", "Rock 1.2", "Rock 2.1", "Rock 2.2"]


def test_exclude_may_itself_use_sounds_like(stocked):
    stocked.configure(timbre={"exclude": "sounds_like:genres:Dub"})
    assert set(stocked.lines("ls", TERM, "-f", "$genres")) == {"Rock"}


def test_smartplaylist_saves_a_list_and_survives_a_lost_seed(stocked, tmp_path):
    playlists = [
        {"name": "rock.m3u", "query": f"{LIKE} similarity-"},
        {"name": "lost.m3u", "query": "sounds_like:nothing-like-this"},
    ]
    stocked.configure(
        plugins=["timbre", "smartplaylist"],
        smartplaylist={"playlist_dir": str(tmp_path), "playlists": playlists},
        timbre={"sounds_like": 100},
    )
    stocked("import", "-A", write_album(tmp_path / "new", "rock", artist=1, album=3))
    assert "sounds_like matches nothing" in stocked("splupdate").stderr
    saved = (tmp_path / "rock.m3u").read_text("utf-8")
    assert "Rock Song 1.1.1" in saved.splitlines()[0]
    assert "Rock Song 1.3.1" in saved


def test_an_artist_as_seeds_matches_other_artists(stocked):
    stocked.configure(timbre={"sounds_like": 8})
    artists = stocked.lines("ls", "sounds_like:artist:'Rock Band 1'", "-f", "$artist")
    assert len(artists) == 8
    assert artists.count("Rock Band 1") <= 2


def test_sounds_like_does_no_work_during_an_import(stocked, tmp_path):
    stocked.configure(paths={"sounds_like:nothing-like-this": "Wrong/$title"})
    done = stocked("import", "-A", write_album(tmp_path / "new", "rock", artist=1, album=3))
    assert "matches nothing" not in done.stderr
    assert not (stocked.directory / "Wrong").exists()
    assert "sounds_like matches nothing" in stocked("move", "-p", "id:1").stderr
