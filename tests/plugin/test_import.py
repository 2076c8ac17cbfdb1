"""Analysis during `beet import`."""

import shutil
import sys

import numpy as np
import pytest

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_album, write_track
from mixcore.analysis import analyse
from mixcore.synth import synthesise


@pytest.fixture
def album(tmp_path):
    return write_album(tmp_path / "in", "rock", tracks=2)


def assert_all_modelled(beet, count):
    """Each track is in place, with the model of its own file."""
    files = beet.paths()
    assert len(files) == count
    assert all(path.is_relative_to(beet.directory) for path in files.values())
    assert beet.attribute(fields.MODEL) == {
        id_: analyse(path).to_text() for id_, path in files.items()
    }


@pytest.mark.parametrize("options", ["-A", "-Asm", "-qg"])
def test_ways_to_import(beet, album, options):
    beet.configure(plugins=["timbre", "echo"])
    done = beet("import", options, album)
    assert_all_modelled(beet, 2)
    assert "timbre: 2 tracks analysed\n" in done.stderr
    assert "nothing was flagged: the library was empty" in done.stderr
    assert beet.lines("timbre", "--pretend") == []


def test_an_archive_without_threads(beet, album, tmp_path):
    beet.configure(threaded=False)
    beet("import", "-A", shutil.make_archive(tmp_path / "album", "zip", album))
    assert_all_modelled(beet, 2)


def test_an_album_split_into_tracks_is_analysed_once(beet, album):
    assert "2 tracks analysed" in beet("import", album, stdin="t\nu\nu\n").stderr
    assert_all_modelled(beet, 2)


def test_no_worker_starts_without_work(beet, album, trouble, tmp_path):
    assert "timbre:" not in beet("import", "--pretend", album).stderr
    (tmp_path / "empty").mkdir()
    assert "timbre:" not in beet("import", "-A", tmp_path / "empty").stderr
    beet.add(album)
    assert not trouble.pids()
    assert not beet.attribute(fields.MODEL)


def test_a_bad_file_gets_one_warning_and_is_imported(beet, album):
    write_track(album / "03.flac", np.zeros(100_000), title="Hush", track=3)
    (warning,) = [
        line for line in beet("import", "-A", album).stderr.splitlines() if "03.flac" in line
    ]
    assert warning.endswith(beet.attribute(fields.ERROR)[3])
    assert set(beet.attribute(fields.MODEL)) == {1, 2}
    assert beet.paths()[3].is_relative_to(beet.directory)
    assert beet.lines("timbre", "--pretend") == []


def test_a_reimport_analyses_only_replaced_audio(beet, album):
    beet("import", "-A", album)
    tags = {"artist": "Rock Band 1", "album": "Rock 1.1", "title": "Other", "track": 2}
    write_track(beet.paths()[2], synthesise("folk", 1, 1, seconds=5), **tags)
    assert "1 track analysed, 1 modelled already" in beet("import", "-A", beet.directory).stderr
    assert_all_modelled(beet, 2)
    assert "0 tracks analysed, 2 modelled already" in beet("import", "-AL", "").stderr
    assert_all_modelled(beet, 2)


def test_converted_files_get_their_own_models(beet, album):
    script = beet.home / "convert.py"
    script.write_text(
        "import sys, soundfile\n"
        "sound, rate = soundfile.read(sys.argv[1])\n"
        "soundfile.write(sys.argv[2], sound, rate)\n"
    )
    command = f"'{sys.executable}' '{script}' $source $dest"
    beet.configure(
        plugins=["timbre", "convert"],
        convert={
            "auto": True,
            "delete_originals": True,
            "format": "ogg",
            "formats": {"ogg": {"command": command, "extension": "ogg"}},
        },
    )
    assert "cannot analyse" not in beet("import", "-A", album).stderr
    assert {path.suffix for path in beet.paths().values()} == {".ogg"}
    assert_all_modelled(beet, 2)
