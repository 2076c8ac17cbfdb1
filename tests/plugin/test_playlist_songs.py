"""Which tracks a list takes for one song, and whom it takes for one artist."""

import numpy as np
import pytest
from mediafile import MediaFile

from beetsplug.timbre.demo.music import write_track
from mixcore.synth import SAMPLE_RATE
from tests.support import sound
from tests.support.playlists import SEED, column, write_list

WHOLE_POOL = "--keep-outliers", "-n", 100


@pytest.mark.parametrize("title", ["Prelude", "トラック 1"])
def test_pieces_that_share_a_title_are_different_songs(stocked, title):
    titles = [f"Rock Song 1.{album}.{track}" for album in (1, 2) for track in range(1, 5)]
    file = write_list(stocked, "suites.m3u", titles)
    stocked.sql(
        "UPDATE items SET title = ?, mb_trackid = 'id' || id WHERE artist = 'Rock Band 1'", title
    )
    albums = column(stocked, "album", "album:Rock 1.1", "-a", "--from", "artist:'Rock Band 1'")
    assert albums == ["Rock 1.1"] * 4 + ["Rock 1.2"] * 4
    assert len(column(stocked, "id", "--prune", file, "--keep-outliers")) == 8


def test_a_live_version_a_remix_and_one_recording_id_do_not_repeat(stocked):
    for old, new in ("1.2.1", "(Live)"), ("1.1.2", "- Club Remix"):
        stocked.sql(
            f"UPDATE items SET title = 'Rock Song 1.1.1 {new}' WHERE title = 'Rock Song {old}'"
        )
    stocked.sql(
        "UPDATE items SET mb_trackid = 'x' WHERE title IN ('Rock Song 1.1.1', 'Rock Song 1.2.4')"
    )
    titles = column(stocked, "title", SEED, "--from", "artist:'Rock Band 1'", *WHOLE_POOL)
    assert sorted(title[-3:] for title in titles) == ["1.1", "1.3", "1.4", "2.2", "2.3"]


def call_both_jamming(beet, change="album = album"):
    """The seed and the nearest track from its artist's other album. Returns their ids."""
    ids = column(beet, "id", SEED, "--from", "album:'Rock 1.2'", "-n", 1)
    ids = beet.lines("ls", SEED, "-f", "$id") + ids
    beet.sql("UPDATE items SET title = 'Jamming' WHERE id IN (?, ?)", *ids)
    beet.sql(f"UPDATE items SET {change} WHERE title = 'Jamming'")
    beet.sql("UPDATE items SET length = length + 11 WHERE id = ?", ids[1])
    return ids


def test_a_title_comes_again_only_as_a_last_resort_and_is_never_pruned(stocked):
    first, second = call_both_jamming(stocked)
    options = f"id:{first}", "--from", "artist:'Rock Band 1'", "--keep-outliers", "--explain"
    done = stocked("simplaylist", *options, "-n", 7, "-f", "$id")
    assert second not in done.stdout.split()
    assert "Jamming: it may be another version" in done.stderr
    assert column(stocked, "id", *options, "-n", 8)[-1] == second
    both = "\n".join(stocked.lines("ls", "-p", "Jamming"))
    assert len(column(stocked, "id", "--prune", "-", stdin=both)) == 2


@pytest.mark.parametrize(
    ("change", "songs"),
    [
        ("albumtypes = iif(album = 'Rock 1.2', 'album; live', 'album')", 1),
        ("mb_workid = 'one'", 1),
        ("mb_workid = id, albumtypes = 'live'", 2),
    ],
)
def test_musicbrainz_tells_a_version_from_another_piece(stocked, change, songs):
    call_both_jamming(stocked, f"mb_trackid = id, {change}")
    both = "\n".join(stocked.lines("ls", "-p", "Jamming"))
    assert len(column(stocked, "id", "--prune", "-", stdin=both)) == songs


def test_an_album_plays_its_own_versions_but_no_recording_twice(stocked):
    stocked.sql("UPDATE items SET title = 'Rock Song 1.1.1 (Demo)' WHERE title = 'Rock Song 1.1.2'")
    stocked.sql("UPDATE items SET mb_trackid = 'x' WHERE album = 'Rock 1.1' AND track > 2")
    assert column(stocked, "track", SEED, "-a", "-n", 1) == ["01", "02", "03"]


def test_a_copy_is_the_same_recording_whatever_its_tags(stocked, tmp_path):
    original = sound.music(20)
    write_track(tmp_path / "new" / "a.flac", original, artist="A & B", title="Original")
    write_track(tmp_path / "new" / "b.flac", sound.music(20, seed=1), artist="A & B", title="Other")
    padded = np.append(sound.silence(1.5), 0.4 * original)
    copy = sound.encode(
        tmp_path / "new" / "c.mp3", "libmp3lame", padded, SAMPLE_RATE, bit_rate=96_000
    )
    tagged = MediaFile(copy)
    tagged.update({"artist": "Unknown Artist", "title": "Track 05"})
    tagged.save()
    stocked("import", "-As", tmp_path / "new")
    titles = column(stocked, "title", "title:Original", "--from", "singleton:true", *WHOLE_POOL)
    assert titles == ["Original", "Other"]


@pytest.mark.parametrize(
    "change",
    [
        "artist = artist || ' feat. Guest ' || id",
        "artists = artist, artist = 'Guest ' || id || ' with ' || artist",
        "mb_artistid = artist, artist = 'Spelling ' || id",
    ],
)
def test_guests_and_spellings_do_not_make_another_artist(stocked, change):
    stocked.sql(f"UPDATE items SET {change}")
    artists = column(stocked, "albumartist", SEED, "--album-gap", 0)
    assert all(len(set(artists[at : at + 4])) == 4 for at in range(17))
    assert "Rock Band 1" not in stocked.lines(
        "similar", SEED, "--other-artists", "-f", "$albumartist"
    )
