"""`timbre_recording`, and what an import says about copies."""

import numpy as np
import pytest
import soundfile
from mediafile import MediaFile

from beetsplug.timbre.demo.music import write_album, write_track
from tests.support.sound import encode, silence

DUPLICATES = "duplicates", "-k", "timbre_recording"


@pytest.fixture
def owner(stocked):
    stocked.configure(plugins=["timbre", "duplicates"])
    return stocked


def id_of(beet, title):
    [(id_,)] = beet.sql("SELECT id FROM items WHERE title = ?", title)
    return id_


def sound_of(beet, title):
    return soundfile.read(beet.paths()[id_of(beet, title)], dtype="float32")[0]


def clone(beet, source, target):
    """Give a track the results of another."""
    rows = "SELECT NULL, ?, key, value FROM item_attributes WHERE entity_id = ?"
    beet.sql(f"REPLACE INTO item_attributes {rows}", target, source)


def later_copies(beet):
    pairs = (line.split() for line in beet.lines("ls", "-f", "$id $timbre_recording"))
    return {int(id_): int(first) for id_, first in pairs if id_ != first}


def test_copies_are_reported_by_an_import_and_can_be_deleted(owner, tmp_path):
    (tmp_path / "rip").mkdir()
    for track in range(1, 5):
        sound = np.concatenate([silence(track / 2), sound_of(owner, f"Dub Song 1.1.{track}") / 2])
        file = MediaFile(encode(tmp_path / "rip" / f"{track}.mp3", "mp3", sound, bit_rate=96_000))
        file.update({"artist": "Nobody", "album": "Rip", "title": f"Track {track}"})
        file.save()
    write_track(tmp_path / "hits" / "1.flac", sound_of(owner, "Folk Song 2.1.1"))
    write_album(tmp_path, "dub", 1, 3)
    folders = [tmp_path / name for name in ("rip", "hits", "Dub 1.3")]
    album, track, hint = [
        line for line in owner("import", "-A", *folders).stderr.splitlines()
        if "already have" in line or "duplicates" in line
    ]  # fmt: skip
    assert "4 tracks of Nobody - Rip (MP3, 96 kbit/s) on Dub Band 1 - Dub 1.1 (FLAC, " in album
    assert ".flac (FLAC, " in track
    assert " as Folk Band 2 - Folk 2.1 - Folk Song 2.1.1 (FLAC, " in track
    assert "-k timbre_recording" in hint

    assert len(owner.lines(*DUPLICATES, "-F")) == 10
    albums = owner.lines(*DUPLICATES, "-a", "-F")
    assert sorted(albums) == ["Dub Band 1 - Dub 1.1", "Nobody - Rip"]
    assert "already have" not in owner("import", "-A", "-L", "album:Rip").stderr

    owner.configure(duplicates={"tiebreak": {"items": ["bitrate"]}})
    before = set(owner.paths().values())
    owner(*DUPLICATES, "--delete")
    deleted = [path.suffix for path in before if not path.exists()]
    assert sorted(deleted) == [".flac"] + [".mp3"] * 4
    assert not later_copies(owner)


def test_groups_follow_the_library(owner):
    assert not later_copies(owner)
    for target in 20, 30, 40:
        clone(owner, 10, target)
    assert later_copies(owner) == {20: 10, 30: 10, 40: 10}
    assert sorted(owner.lines("ls", "-f", "$id", "timbre_recording:10")) == ["10", "20", "30", "40"]
    clone(owner, 50, 10)
    clone(owner, 30, 5)
    owner.sql("DELETE FROM items WHERE id = 40")
    assert later_copies(owner) == {20: 5, 30: 5, 50: 10}


def test_tracks_without_valid_results_match_nothing(owner):
    for target in range(2, 8):
        clone(owner, 1, target)
    change = "UPDATE item_attributes SET value = {} WHERE key = ? AND entity_id IN ({})"
    owner.sql(change.format("'ts1.damaged'", "2, 3"), "timbre_signature")
    owner.sql(change.format("?", 4), owner.attribute("timbre_model")[99], "timbre_model")
    owner.sql("INSERT INTO item_attributes VALUES (NULL, 5, 'timbre_error', 'silent')")
    owner.sql("DELETE FROM item_attributes WHERE entity_id IN (6, 7) AND key = 'timbre_signature'")
    owner.sql("DELETE FROM item_attributes WHERE entity_id BETWEEN 9 AND 16")
    result = owner(*DUPLICATES, "-k", "artist")
    assert not result.stdout
    assert "2 tracks cannot be checked for copies" in result.stderr
    assert not owner.lines(*DUPLICATES, "-k", "albumartist", "-a")


def test_a_wrong_setting_does_not_stop_an_export(owner):
    owner.configure(plugins=["timbre", "export"], timbre={"seconds": 1})
    result = owner("export", "-l", "id:1..2")
    assert '"timbre_recording": "2"' in result.stdout
    assert result.stderr.count("timbre.seconds must be") == 1


def test_other_commands_do_not_work_the_field_out(owner):
    owner.configure(plugins=["timbre", "export"])
    cache = owner.home / "library.db.timbre-cache" / "recordings.npz"
    cache.unlink()
    owner("ls")
    owner("modify", "-y", "id:1", "title=New")
    owner("export", "-l", "-i", "title", "id:1")
    assert not cache.exists()
    assert '"timbre_recording": "1"' in owner("export", "-l", "id:1").stdout
    assert cache.exists()
