"""`beet timbre`."""

import os
import shutil

import numpy as np
import pytest

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_album, write_track
from mixcore.model import TrackModel
from mixcore.synth import synthesise


@pytest.fixture
def files(beet, tmp_path):
    """Three tracks in the library, not analysed, by id."""
    return beet.add(write_album(tmp_path / "in", "rock", tracks=3))


def test_tracks_are_modelled_once(beet, files, trouble):
    contents = [path.read_bytes() for path in files.values()]
    assert beet.lines("timbre", "--status")[0] == "3 tracks: 0 modelled, 3 not analysed, 0 failed"
    assert len(beet.lines("timbre", "--pretend")) == 3
    assert not trouble.pids()

    done = beet("timbre", "--threads", 2)
    assert (done.stdout, done.stderr) == ("", "3 tracks: 3 analysed, 0 failed\n")
    assert len(trouble.pids()) == 2
    assert not trouble.pids("beets")
    for id_, text in beet.attribute(fields.MODEL).items():
        components = len(TrackModel.from_text(text).mixture.weights)
        assert beet.attribute(fields.COMPONENTS)[id_] == str(components)
    assert [path.read_bytes() for path in files.values()] == contents

    trouble.plan()
    beet.configure(timbre={"seconds": "all"}, paths={"default": "moved/$title"})
    beet("move")
    assert "0 analysed, 0 failed, 3 up to date" in beet("timbre").stderr
    assert not trouble.pids()


def test_only_stale_and_damaged_models_are_redone(beet, files):
    beet("timbre")
    before = beet.attribute(fields.MODEL)
    beet("modify", "-y", "-M", "id:1", "comments=" + "long " * 5000)
    write_track(files[2], synthesise("folk", 1, 1, seconds=5))
    damaged = before[3][:100] + before[3][100:].swapcase()
    beet.sql("UPDATE item_attributes SET value = ? WHERE value = ?", damaged, before[3])
    assert beet.lines("timbre", "--status")[:2] == [
        "3 tracks: 2 modelled, 1 not analysed, 0 failed",
        "2 files changed since the analysis; `beet timbre` checks that",
    ]

    assert "2 analysed, 0 failed, 1 up to date" in beet("timbre").stderr
    after = beet.attribute(fields.MODEL)
    assert [after[id_] == before[id_] for id_ in (1, 2, 3)] == [True, False, True]
    assert beet.lines("timbre", "--pretend") == []


def test_a_failure_is_retried_only_if_it_may_pass(beet, files, trouble, tmp_path):
    sound = files[1].read_bytes()
    files[1].write_text("not music")
    shutil.move(files[2], tmp_path / "unmounted")
    first = beet("timbre").stderr
    assert "1 analysed, 2 failed" in first
    assert first.count(files[1].name) == first.count(files[2].name) == 1
    *_, lasting, passing = beet.lines("timbre", "--status")
    assert lasting == f"{files[1]}: {beet.attribute(fields.ERROR)[1]}"
    assert passing.endswith("missing file (will be tried again)")

    assert "0 analysed, 1 failed" in beet("timbre", status=0).stderr

    trouble.plan()
    shutil.move(tmp_path / "unmounted", files[2])
    assert "1 left out after an earlier failure" in beet("timbre").stderr
    assert trouble.opened() == {files[2].name}

    assert "no track could be analysed" in beet.error("timbre", "--force", "id:1")
    files[1].write_bytes(sound)
    beet("timbre")
    assert len(beet.attribute(fields.MODEL)) == 3
    assert not beet.attribute(fields.ERROR)


def test_a_failed_retry_keeps_the_model(beet, files):
    beet("timbre")
    before = beet.attribute(fields.MODEL)
    files[1].unlink()
    assert "1 with a model but no file" in beet("timbre").stderr
    files[2].write_text("not music")
    write_track(files[3], np.zeros(100_000))
    assert "3 failed" in beet.error("timbre", "--force")
    assert beet.attribute(fields.MODEL) == before
    assert set(beet.attribute(fields.ERROR)) == {2, 3}
    # Those two models describe sound that is gone.
    assert [match["id"] for match in beet.json("similar", "")] == [1]


def test_any_bytes_in_a_name_or_a_value(beet, files):
    odd = os.fsencode(beet.directory) + b"/caf\xe9 \n%.flac"
    files[1].rename(os.fsdecode(odd))
    beet.sql("UPDATE items SET path = ? WHERE id = 1", odd)
    beet.sql("UPDATE items SET path = ? WHERE id = 2", odd + b".gone")
    beet.sql("INSERT INTO item_attributes VALUES (NULL, 3, 'timbre_model', ?)", b"\xff" * 10**6)
    assert len(beet("timbre").stderr.splitlines()) == 2
    assert beet.lines("timbre", "-s")[0] == "3 tracks: 2 modelled, 0 not analysed, 1 failed"


def test_what_is_modelled_is_scored_and_not_flagged(stocked, tmp_path):
    stocked.add(write_album(tmp_path, "ambient", tracks=2))
    stocked("timbre", "genres:ambient")
    assert {225, 226} <= set(stocked.attribute(fields.NOVELTY))
    assert 57 in stocked.attribute(fields.ALBUM_NOVELTY, "album")
    assert not stocked.attribute(fields.NOVEL)


def test_forget_asks_and_removes_only_the_plugins_fields(beet, files):
    beet("modify", "-yW", "novelty=0.5", "timbre_model=x", "mood=calm")
    beet("modify", "-ayW", "album_novel=true")
    assert "3 tracks and 1 album" in beet("timbre", "--forget", stdin="n\n").stdout
    beet("timbre", "--forget", "--pretend")
    assert len(beet.attribute(fields.MODEL)) == 3

    beet("timbre", "--forget", "id:1", stdin="y\n")
    assert set(beet.attribute(fields.MODEL)) == {2, 3}
    assert beet.attribute(fields.ALBUM_NOVEL, "album")

    beet("timbre", "--forget", "--yes")
    assert beet.sql("SELECT DISTINCT key FROM item_attributes") == [("mood",)]
    assert not beet.attribute(fields.ALBUM_NOVEL, "album")


def test_mistakes_get_one_line(beet):
    assert beet("timbre", "nothing").stderr == "no track matches the query\n"
    assert "--threads" in beet.error("timbre", "--threads", -1)
    assert "cannot be combined" in beet.error("timbre", "--status", "--forget")
