"""Paths, many seeds, and the options that shape a list."""

import json
import shutil
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest
from beets.ui import UserError

from beetsplug.timbre.commands.playlist_options import time_option
from mixcore.energy import energy
from mixcore.model import TrackModel
from tests.support.playlists import SEED, column, styles, write_list


def all_distances(beet):
    """The product's own, by id."""
    records = beet.json("similar", "", "-n", 1000)
    between = np.zeros((len(records) + 1,) * 2)
    for record in records:
        for neighbor in record["neighbors"]:
            between[record["id"], neighbor["id"]] = neighbor["distance"]
    return between


def set_attribute(beet, key, value, where):
    beet.sql(
        f"INSERT INTO item_attributes SELECT NULL, id, ?, ? FROM items WHERE {where}", key, value
    )


def test_a_path_takes_nearly_the_shortest_steps_and_says_where_it_jumps(stocked):
    between = all_distances(stocked)
    done = stocked("simplaylist", SEED, "--to", "title:'Techno Song 2.1.1'", "-f", "$id")
    ids = list(map(int, done.stdout.split()))
    longest = between[ids[0], 1:]
    for _ in range(18):
        longest = np.maximum(longest[:, None], between[1:, 1:]).min(axis=0)
    assert between[ids[:-1], ids[1:]].max() <= 1.3 * longest[ids[-1] - 1]
    assert "Found no bridge from Rock Band" in done.stderr
    assert "bridge" not in stocked("simplaylist", SEED, "--to", "artist:'Rock Band 5'").stderr


def test_several_destinations_are_stops_on_the_way(stocked):
    stops = "--to", "title:'Dub Song 2.1.1'", "--to", "title:'Folk Song 3.1.1'"
    titles = column(stocked, "title", SEED, *stops)
    assert (titles[0], titles[-1], len(titles)) == ("Rock Song 1.1.1", "Folk Song 3.1.1", 20)
    assert "Dub Song 2.1.1" in titles
    assert "-n must be 3 or more" in stocked.error("simplaylist", SEED, *stops, "-n", 2)


def test_styles_get_room_by_their_share_and_an_odd_seed_gets_none(stocked):
    rock, dub = "artist::Rock.Band.[123]", "artist:Dub Band 1"
    titles = column(stocked, "title", rock, ",", dub, ",", "title:Folk Song 1.1.1")
    assert Counter(styles(titles)) == {"Rock": 15, "Dub": 5}


def test_weights_rediscover_unplayed_music(stocked):
    stocked.configure(plugins=["timbre", "types"], types={"play_count": "int"})
    set_attribute(stocked, "play_count", 30, "album = 'Rock 1.1'")
    set_attribute(stocked, "play_count", 10, "album = 'Dub 1.1'")
    options = "--weight", "play_count", "--from", "^play_count:1.."
    albums = column(stocked, "album", "play_count:5..", *options)
    assert Counter(styles(albums)) == {"Rock": 15, "Dub": 5}
    assert not {"Rock 1.1", "Dub 1.1"} & set(albums)
    assert len(column(stocked, "id", "album:Rock 1.1", "--weight", "track")) == 20
    assert "no seed has a number" in stocked.error("simplaylist", SEED, "--weight", "it's; odd")


def test_every_from_and_unlike_counts(stocked):
    unlike = "--unlike", "artist:'Band 2'", "--unlike", "artist:'Band 3'"
    assert {artist[-1] for artist in column(stocked, "artist", SEED, *unlike)} == set("14567")
    overlapping = "--from", "artist:'Rock Band 2'", "--from", "album::Rock.[23].1"
    albums = column(stocked, "album", SEED, *overlapping)
    assert set(albums) == {"Rock 2.1", "Rock 2.2", "Rock 3.1"}


def test_only_songs_belong_in_a_mix_unless_others_are_asked_for(stocked):
    stocked.sql("UPDATE items SET length = iif(track = 2, 1, iif(track = 3, 2640, 240))")
    assert set(column(stocked, "track", SEED)) == {"01", "04"}
    assert set(column(stocked, "track", SEED, "--any-length")) == {"01", "02", "03", "04"}
    assert set(column(stocked, "track", SEED, "--from", "length:..600")) == {"01", "04"}
    assert set(column(stocked, "track", SEED, "--from", "length:0..10:00")) == {"01", "02", "04"}
    assert set(column(stocked, "track", SEED, "--from", "track:2")) == {"02"}
    assert set(column(stocked, "track", "title:Rock Song 1.1.3")) == {"01", "03", "04"}


def test_the_inbox_stays_out_unless_it_is_asked_for(stocked):
    set_attribute(stocked, "novel", 1, "album IN ('Rock 1.2', 'Rock 2.1')")
    everything = "-n", 56, "--keep-outliers"
    assert not {"Rock 1.2", "Rock 2.1"} & set(column(stocked, "album", SEED, *everything))
    assert "Rock 1.2" not in stocked.lines("ls", "sounds_like:album:'Rock 1.1'", "-f", "$album")
    assert "Rock 2.1" in column(stocked, "album", "title:Rock Song 1.2.1", *everything)
    assert "Rock 1.2" in column(stocked, "album", SEED, "--from", "novel:true , genres:Rock")


def test_a_disk_that_is_offline_gives_a_short_list_and_is_named(stocked):
    for folder in stocked.directory.glob("Rock Band [2-7]"):
        shutil.rmtree(folder)
    done = stocked("simplaylist", SEED, "--tolerance", 100, "-f", "$artist")
    assert set(done.stdout.splitlines()) == {"Rock Band 1"}
    assert "of 20 tracks: the files of the music that fits are missing" in done.stderr


def test_tracks_that_failed_for_good_are_not_sent_to_beet_timbre(stocked):
    stocked.paths()[1].write_bytes(b"no music")
    stocked("timbre", "id:1", status=None)
    told = stocked("simplaylist", "id:1..4").stderr
    assert "Skipping 1 track of the query without a model; the analysis failed" in told


def test_avoid_keeps_a_playlists_songs_out(stocked):
    first = column(stocked, "title", SEED, "-n", 10)
    [(other,), *_] = stocked.sql(
        f"SELECT title FROM items WHERE artist = 'Rock Band 1' AND title NOT IN {tuple(first)}"
    )
    stocked.sql("UPDATE items SET title = 'Rock Song 1.1.1 (Live)' WHERE title = ?", other)
    lists = write_list(stocked, "a.m3u", first[:5]), write_list(stocked, "b.m3u", first[5:])
    options = "--avoid", lists[0], "--avoid", lists[1], "--from", "genres:Rock", "-n", 56
    titles = column(stocked, "title", SEED, *options, "--keep-outliers")
    assert len(titles) == 56 - 11
    assert not {*first, "Rock Song 1.1.1 (Live)"} & set(titles)


def test_reorder_smooths_a_list_and_drops_nothing(stocked):
    titles = [f"{style} Song {n}.1.1" for n in range(1, 5) for style in ("Rock", "Dub", "Folk")]
    file = write_list(stocked, "list.m3u", [*titles, titles[0]])
    file.write_text(f"lost.mp3\n{file.read_text()}")
    *ordered, lost, repeat = column(stocked, "title", "--reorder", file)
    assert (sorted(ordered), lost, repeat) == (sorted(titles), "lost.mp3", titles[0])
    assert len(list(groupby(styles(ordered)))) == 3


@pytest.mark.parametrize(("order", "peak"), [("rising", 11), ("falling", 0), ("arc", 7)])
def test_order_shapes_the_energy(stocked, order, peak):
    options = "--order", order, "-n", 12, "--artist-gap", 0, "--album-gap", 0
    models = stocked.attribute("timbre_model")
    ids = column(stocked, "id", "title:Song 1.1.1", *options)
    energies = [energy(TrackModel.from_text(models[int(id_)]).texture) for id_ in ids]
    assert [a < b for a, b in pairwise(energies)] == [place < peak for place in range(11)]


def test_an_order_by_energy_keeps_the_tracks_and_a_gap_that_is_given(stocked):
    ordered = column(stocked, "title", SEED, "--order", "rising", "--artist-gap", 3)
    assert sorted(ordered) == sorted(column(stocked, "title", SEED))
    assert all(a[:11] != b[:11] for a, b in pairwise(ordered))  # Up to the artist's number.


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("90", 90), ("1h30m", 90), ("1h30", 90), ("1.5H", 90), ("45 min", 45), ("1m30s", 1.5)],
)
def test_ways_to_write_a_time(text, minutes):
    assert time_option(text) == 60 * minutes


@pytest.mark.parametrize("text", ["", "0", "-5", "1:30", "h", "1.2.3", "inf"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(UserError, match="such as 1h30m"):
        time_option(text)


def test_a_time_with_units_sets_the_length(stocked):
    assert len(column(stocked, "id", SEED, "--time", "1m30s")) == 18  # Of 5 s each.


def test_a_list_past_the_limit_is_refused(stocked):
    patch = "import mixcore.playlist.rules as rules; rules.MAX_TRACKS = 100"
    (stocked.home / "beetsplug").mkdir()
    (stocked.home / "beetsplug" / "small.py").write_text(patch)
    stocked.configure(pluginpath=[str(stocked.home / "beetsplug")], plugins=["timbre", "small"])
    assert "at most 100 tracks" in stocked.error("simplaylist", SEED, "-n", 10_000_000)


@pytest.mark.parametrize("slow", [[], ["^mood:x"]], ids=str)
def test_a_range_of_similarity_narrows_sounds_like(stocked, slow):
    term = "sounds_like:id:1"
    lines = stocked.lines("ls", term, "similarity-", "-f", "$id $similarity")
    ids, values = zip(*map(str.split, lines), strict=True)
    limit = (float(values[13]) + float(values[14])) / 2
    for terms in [term, f"similarity:{limit}.."], [f"similarity:{limit}..", *slow, term]:
        assert tuple(stocked.lines("ls", *terms, *slow, "similarity-", "-f", "$id")) == ids[:14]


def test_similar_artists_are_named_once_without_their_guests(stocked):
    stocked.sql("UPDATE items SET artist = artist || ' feat. Guest' WHERE track = 1")
    [record] = stocked.json("similar", "--artists", "artist:Dub Band 2", "-n", 6)
    others = [f"Dub Band {n}" for n in (1, 3, 4, 5, 6, 7)]
    assert record["artist"] == "Dub Band 2"
    assert sorted(neighbor["artist"] for neighbor in record["neighbors"]) == others
    assert sorted(stocked.lines("similar", "--artists", "artist:Dub Band 2", "-n", 6)) == others


def test_similar_takes_files_that_are_not_imported(stocked, tmp_path):
    folder = shutil.copytree(stocked.directory / "Dub Band 2" / "Dub 2.1", tmp_path / "copy")
    lines = stocked.lines("similar", "--files", folder, "-n", 1, "--json")
    pairs = [(one["path"], one["neighbors"][0]["path"]) for one in map(json.loads, lines)]
    assert len(pairs) == 4
    assert all(own.split("/")[-1] == found.split("/")[-1] for own, found in pairs)
    assert stocked.lines("similar", "-a", "--files", folder, "-n", 1) == ["Dub Band 2 - Dub 2.1"]


def test_in_a_pipe_each_neighbor_names_its_match(stocked):
    lines = stocked.lines("similar", "album:Dub 2.1", "-n", 2)
    matches = [f"Dub Band 2 - Dub Song 2.1.{track}" for track in (1, 1, 2, 2, 3, 3, 4, 4)]
    assert [line.split(" -> Dub Band")[0] for line in lines] == matches
    assert stocked.lines("similar", "album:Dub 2.1", "-n", 2, "-f", "$match") == matches
