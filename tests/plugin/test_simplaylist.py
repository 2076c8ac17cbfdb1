import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import groupby

import pytest
from beets.ui import UserError

from beetsplug.timbre.commands.simplaylist import command
from tests.support.playlists import SEED, column, path_of, styles

END = "title:'Folk Song 2.1.1'"
MODES = {"near": [], "walk": ["--walk"], "path": ["--to", END], "albums": ["-a"]}


def test_a_default_list_opens_with_the_seed_and_spaces_its_style(stocked):
    done = stocked("simplaylist", SEED, "-f", "$title|$artist|$album")
    titles, artists, albums = zip(*(x.split("|") for x in done.stdout.splitlines()), strict=True)
    assert done.stderr == "1 seed: Rock Band 1 - Rock Song 1.1.1\n"
    assert titles[0] == "Rock Song 1.1.1"
    assert styles(titles) == ["Rock"] * 20
    assert all(len(set(artists[at : at + 4])) == 4 for at in range(17))
    assert all(len(set(albums[at : at + 6])) == 6 for at in range(15))


@pytest.mark.parametrize("distance", ["default", "likelihood"])
def test_without_rules_it_agrees_with_similar(stocked, distance):
    common = SEED, "--distance", distance
    loose = "--artist-gap", 0, "--album-gap", 0, "--keep-outliers"
    seed, *others = stocked.json("simplaylist", *common, *loose, "-l", 6)
    [similar] = stocked.json("similar", *common, "-n", 5)
    zero = pytest.approx(0, abs=1e-4)
    assert seed == {"id": similar["id"], "path": similar["path"], "distance": zero}
    assert [track["id"] for track in others] == [track["id"] for track in similar["neighbors"]]
    expected = [track["distance"] for track in similar["neighbors"]]
    assert [track["distance"] for track in others] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_the_rules_combine_in_every_mode(stocked, mode):
    stocked.configure(timbre={"exclude": "artist:'Band 3'"})
    stocked.sql(
        "UPDATE items SET title = 'Rock Song 1.1.1 (2011 Remaster)' WHERE title = 'Rock Song 1.2.2'"
    )
    path_of(stocked, "Rock Song 1.1.2").unlink()
    options = "--from", "^artist:'Band 4' ^album:5.1", "--unlike", "artist:'Rock Band 6'"
    titles = column(stocked, "title", SEED, *mode, *options, "-t", 2, "--random-seed", 3)
    assert titles[0] == "Rock Song 1.1.1"
    assert abs(len(titles) - 24) <= (2 if mode == ["-a"] else 1)  # Of 5 s each; albums are whole.
    assert len(set(titles)) == len(titles)
    barred = r"Remaster|Rock Song 1\.1\.2|Song [34]\.|Song 5\.1|Rock Song 6"
    assert not [title for title in titles if re.search(barred, title)]


@pytest.mark.parametrize("mode", [[], ["--walk"], ["-a"]], ids=str)
def test_a_rare_style_gives_a_short_list_and_says_so(stocked, mode):
    arguments = SEED, *mode, "--from", "album:'Rock 1.' , ^genres:Rock"
    done = stocked("simplaylist", *arguments, "--explain", "-f", "$title")
    assert styles(done.stdout.splitlines()) == ["Rock"] * 8
    assert "The list is short" in done.stderr
    assert "it does not fit the list" in done.stderr
    assert len(column(stocked, "title", *arguments, "--keep-outliers")) == 20


def test_a_pool_in_another_style_gives_its_nearest_and_says_so(stocked):
    done = stocked("simplaylist", SEED, "--from", "genres:Dub", "-f", "$title")
    assert styles(done.stdout.splitlines()) == ["Dub"] * 20
    assert "Nothing in the pool is close" in done.stderr


def test_seeds_in_two_styles_get_music_near_each(stocked):
    done = stocked("simplaylist", "album:Rock 1.1", ",", "album:Dub 2.1", "-f", "$title")
    assert Counter(styles(done.stdout.splitlines())) == {"Rock": 10, "Dub": 10}
    assert re.match(r"8 seeds: .*; and 3 more\n$", done.stderr)


def test_a_path_goes_from_one_sound_to_the_other(stocked):
    titles = column(stocked, "title", SEED, "--to", END)
    assert (titles[0], titles[-1], len(titles)) == ("Rock Song 1.1.1", "Folk Song 2.1.1", 20)
    assert styles(titles[:4] + titles[-4:]) == ["Rock"] * 4 + ["Folk"] * 4


@pytest.mark.parametrize(
    "mode", [[], ["--walk", "--distance", "likelihood"], ["--to", END]], ids=str
)
def test_albums_are_whole_and_in_track_order(stocked, mode):
    stocked.sql(
        "DELETE FROM item_attributes WHERE key = 'timbre_model' AND entity_id IN"
        " (SELECT id FROM items WHERE title = 'Rock Song 1.1.3')"
    )
    titles = column(stocked, "title", "-a", "-n", 3, SEED, *mode)
    albums = [(name, [t[-1] for t in run]) for name, run in groupby(titles, lambda t: t[:-2])]
    assert albums[0][0] == "Rock Song 1.1"
    assert [numbers for _, numbers in albums] == [list("1234")] * 3


def test_albums_that_cannot_meet_the_time_say_so(stocked):
    done = stocked("simplaylist", SEED, "-a", "-t", 0.5)
    assert len(done.stdout.splitlines()) == 4
    assert "With whole albums, the list takes 0.3 of 0.5 minutes." in done.stderr


def test_variety_tells_how_to_repeat_its_list(stocked):
    first = stocked("simplaylist", SEED, "--variety")
    seed = int(re.search(r"--random-seed (\d+)", first.stderr)[1])
    assert stocked("simplaylist", SEED, "--random-seed", seed).stdout == first.stdout
    assert stocked("simplaylist", SEED, "--random-seed", seed + 1).stdout != first.stdout


def test_the_same_audio_is_one_song_and_empty_tags_are_not(stocked):
    stocked.sql("UPDATE items SET title = '', artist = '' WHERE album IN ('Rock 1.1', 'Rock 1.2')")
    ids = [id_ for (id_,) in stocked.sql("SELECT id FROM items WHERE title = ''")]
    model = stocked.attribute("timbre_model")[ids[0]]
    update = "UPDATE item_attributes SET value = ? WHERE key = 'timbre_model' AND entity_id = ?"
    stocked.sql(update, model, ids[1])
    pool = "--from", "album:'Rock 1.'", "--keep-outliers"
    done = stocked("simplaylist", f"id:{ids[0]}", *pool, "--explain", "-f", "$id")
    assert sorted(map(int, done.stdout.split())) == sorted(set(ids) - {ids[1]})
    assert "the same song is in the list" in done.stderr


def test_ratio_reject_is_as_strict_as_s(stocked):
    arguments = SEED, "--rule", "ratio", "--explain", "-s"
    assert "it does not fit the list" in stocked("simplaylist", *arguments, 0).stderr
    assert "Nothing was left out" in stocked("simplaylist", *arguments, 50).stderr


@pytest.fixture
def mixed(stocked):
    """A playlist as a Windows player saves it: rock, an intruder, a stream and a lost file."""
    titles = [f"Rock Song {artist}.{album}.1" for artist in range(1, 8) for album in (1, 2)]
    titles.insert(3, "Techno Song 1.1.1")
    lines = [os.path.relpath(path_of(stocked, title), stocked.home) for title in titles]
    lines[1] = lines[1].replace("/", "\\")
    lines[2] = path_of(stocked, titles[2]).as_uri()
    lines += ["", "#EXTINF:-1,Radio", "http://radio.invalid/live", "lost.mp3"]
    file = stocked.home / "mixed.m3u"
    file.write_bytes("\r\n".join(["#EXTM3U", *lines]).encode("utf-8-sig"))
    return file, titles


@pytest.mark.parametrize("rule", [[], ["--rule", "ratio", "--distance", "likelihood"]], ids=str)
def test_prune_drops_the_intruder_and_keeps_strangers(stocked, mixed, rule):
    file, titles = mixed
    before = file.read_bytes()
    done = stocked("simplaylist", "--prune", file, *rule, "--explain", "-f", "$title")
    titles.remove("Techno Song 1.1.1")
    assert done.stdout.splitlines() == [*titles, "http://radio.invalid/live", "lost.mp3"]
    assert "Left out Techno Band 1 - Techno Song 1.1.1: it does not fit" in done.stderr
    assert "Not in the library: lost.mp3" in done.stderr
    assert file.read_bytes() == before


def test_prune_in_place_keeps_the_lines_and_then_has_nothing_to_do(stocked, mixed):
    file, _ = mixed
    first_line = file.read_text("utf-8-sig").splitlines()[1]
    stocked("simplaylist", "--prune", file, "-o", file)
    once = file.read_text("utf-8")
    assert first_line in once.splitlines()
    assert "#EXTINF:-1,Radio\nhttp://radio.invalid/live\nlost.mp3\n" in once
    assert "Techno" not in once
    assert stocked("simplaylist", "--prune", file, "-o", "-").stdout == once


def test_prune_takes_the_other_rules(stocked, mixed):
    file, _ = mixed
    stocked.configure(timbre={"exclude": "album:'Rock 1.1'"})
    options = "--keep-outliers", "--artist-gap", 1, "-n", 6
    tracks = stocked.json("simplaylist", "--prune", file, *options)
    assert [track["id"] is None for track in tracks] == [False] * 6 + [True] * 2
    artists = [re.search(r"\w+ Band \d", track["path"])[0] for track in tracks[:6]]
    assert "Techno Band 1" in artists
    assert artists.count("Rock Band 1") == 1
    assert len(list(groupby(artists))) == 6


def test_seeds_come_from_a_playlist(stocked, mixed):
    done = stocked("simplaylist", "--seeds", mixed[0], "-f", "$title")
    assert "15 seeds" in done.stderr
    assert set(styles(done.stdout.splitlines())) == {"Rock", "Techno"}


@pytest.fixture
def awkward(stocked):
    """The seed's album under names that are hard on a playlist."""
    names = [b"#1 100%25 caf\xc3\xa9.flac", b" latin \xe9.flac", b"two\nlines.flac", b"a\\b.flac"]
    ids = [id_ for (id_,) in stocked.sql("SELECT id FROM items WHERE album = 'Rock 1.1'")]
    files = [stocked.directory / os.fsdecode(name) for name in names]
    for number, (id_, name, file) in enumerate(zip(sorted(ids), names, files, strict=True), 1):
        [(old,)] = stocked.sql("SELECT path FROM items WHERE id = ?", id_)
        try:
            (stocked.directory / os.fsdecode(old)).rename(file)
        except OSError:
            pytest.skip("this file system refuses such names")
        update = "UPDATE items SET path = ?, track = ?, title = ? WHERE id = ?"
        stocked.sql(update, name, number, f"Song {number}\n/etc/other", id_)
    return sorted(ids)


@pytest.mark.parametrize("style", [[], ["--urlencode"], ["--uri-format", "x:$id"]], ids=str)
def test_every_written_line_leads_back_to_its_file(stocked, awkward, style):
    music = str(stocked.directory)
    stocked.configure(timbre={"playlist_dir": music, "relative_to": music, "output": "extm3u"})
    done = stocked("simplaylist", "album:Rock 1.1", "-a", "-n", 1, "-o", "list.m3u", *style)
    assert done.stdout == ""
    assert len((stocked.directory / "list.m3u").read_bytes().splitlines()) == 9
    read = stocked.json("simplaylist", "--prune", "list.m3u", "--keep-outliers", *style)
    assert [track["id"] for track in read] == awkward


@pytest.mark.skipif(not shutil.which("mpv"), reason="needs mpv")
def test_mpv_plays_every_line(stocked, awkward):
    file = stocked.directory / "list.m3u"
    options = "-o", file, "--relative-to", stocked.directory, "--output", "extm3u"
    stocked("simplaylist", "album:Rock 1.1", "-a", "-n", 1, *options)
    player = "mpv", "--no-config", "--ao=null", "--length=0.05", "--term-playing-msg=PLAYED", file
    assert subprocess.run(player, capture_output=True, timeout=60).stdout.count(b"PLAYED") == 4


def test_output_never_replaces_music(stocked):
    music = path_of(stocked, "Dub Song 1.1.1")
    before = music.read_bytes()
    assert "is not a playlist" in stocked.error("simplaylist", SEED, "-o", music)
    assert music.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing-like-this"], "no track matches the query"),
        ([SEED, "--to", "nothing-like-this"], "no track matches --to"),
        ([SEED, "--from", "artist:'open"], "No closing quotation"),
        (["--prune", "a.m3u"], "cannot read the playlist a.m3u"),
    ],
    ids=str,
)
def test_a_mistake_gets_one_sentence(stocked, arguments, message):
    assert message in stocked.error("simplaylist", *arguments).splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the seeds"),
        ([SEED, "-t", "nan"], "--time must be"),
        ([SEED, "-n", "0"], "-n must be 1 or more"),
        (["--prune", "a.m3u", "--walk"], "--prune does not go with --walk"),
        (["--prune", "a.m3u", "--prune", "b.m3u"], "--prune can be given only once"),
        (["--reorder", "a.m3u", "-n", "5"], "--reorder does not go with -n"),
        ([SEED, "--order", "arc", "--to", END], "--order does not go with --to"),
        (["--seeds", "-", "--avoid", "-"], "only one playlist can come from standard input"),
    ],
    ids=str,
)
def test_wrong_options_are_refused_before_the_library_is_read(arguments, message):
    simplaylist = command()
    with pytest.raises(UserError, match=message):
        simplaylist.func(None, *simplaylist.parse_args(arguments))


def test_a_seed_without_a_model_points_to_beet_timbre(stocked):
    stocked.sql("DELETE FROM item_attributes WHERE key = 'timbre_model' AND entity_id = 1")
    assert "run `beet timbre`" in stocked.error("simplaylist", "id:1")
