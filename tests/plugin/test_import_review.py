"""Flags and verdicts during `beet import`."""

import os
import pickle
import shlex
import shutil
import subprocess

import pytest
from beets.importer import DuplicateAction
from mediafile import MediaFile

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import FOREIGN_STYLE, write_album
from tests.support.library import STOCKED_TRACKS

UNLIKE = "unlike your library"


@pytest.fixture
def foreign(tmp_path):
    return write_album(tmp_path / "in", FOREIGN_STYLE, tracks=3)


@pytest.fixture
def familiar(stocked, tmp_path):
    """Another album by an artist in the library."""
    return write_album(tmp_path / "in", "rock", 1, 3, tracks=3)


def new_scores(beet):
    return {id_ for id_ in beet.attribute(fields.NOVELTY) if id_ > STOCKED_TRACKS}


def flags(beet):
    """The tracks' and the albums' flags."""
    tracks, albums = beet.attribute(fields.NOVEL), beet.attribute(fields.ALBUM_NOVEL, "album")
    return "".join(tracks.values()), "".join(albums.values())


def test_a_foreign_album_goes_whole_to_the_review_folder(stocked, foreign, familiar):
    stocked.configure(paths={"novel:true": "Review/$album/$title", "default": "$album/$title"})
    (foreign / "04.flac").write_bytes((foreign / "01.flac").read_bytes()[:9000])
    told = stocked("import", "-A", foreign.parent).stderr
    (line,) = [line for line in told.splitlines() if "timbre: flagged" in line]
    assert f"Ambient 1.1: {UNLIKE}" in line
    assert "no beat" in line
    assert len(stocked.attribute(fields.ERROR)) == 1
    assert flags(stocked) == ("1111", "1")
    assert len(list(stocked.directory.glob("Review/*/*"))) == 4
    assert len(new_scores(stocked)) == 6
    assert len(stocked.lines("ls", "-a", "album_novelty:0.95..", "id:57..")) == 1
    assert len(stocked.lines("ls", "-a", "album_novelty:..0.94", "id:57..")) == 1

    caches = {path: path.stat().st_mtime_ns for path in stocked.home.glob("*cache/points*")}
    assert caches
    stocked("similar", "id:225")
    assert {path: path.stat().st_mtime_ns for path in caches} == caches


@pytest.mark.parametrize("query", ["genres:ambient", "path:{}/Ambient", "timbre_energy:0..1"])
def test_excluded_music_is_never_flagged(stocked, foreign, query):
    exclude = query.format(shlex.quote(str(stocked.directory)))
    stocked.configure(timbre={"exclude": exclude}, paths={"default": "$genres/$title"})
    assert "flagged" not in stocked("import", "-A", foreign).stderr
    assert flags(stocked) == ("", "")


def test_the_prompt_shows_the_verdict_before_the_choice(stocked, foreign, familiar):
    told = stocked("import", foreign.parent, stdin="s\ns\n", stderr=subprocess.STDOUT).stdout
    first, second, rest = told.split("[S]kip")
    assert UNLIKE in first
    assert "timbre: like your library" in second
    assert "timbre:" not in rest
    assert flags(stocked) == ("", "")


@pytest.mark.parametrize(
    ("on_novel", "option", "prompts"), [("ask", "-c", 1), ("warn", "-c", 0), ("ask", "-q", 0)]
)
def test_ask_stops_a_strong_match(stocked, foreign, familiar, on_novel, option, prompts):
    stocked.configure(plugins=["timbre", "echo"], timbre={"on_novel": on_novel})
    done = stocked("import", option, foreign.parent, stdin="a\n")
    assert done.stdout.count("[A]pply") == prompts
    assert "timbre: flagged" in done.stderr
    assert flags(stocked) == ("111", "1")


def test_singletons_get_their_own_verdicts(stocked, foreign, familiar):
    stocked.configure(plugins=["timbre", "echo"], timbre={"on_novel": "ask"})
    done = stocked("import", "-s", foreign / "01.flac", familiar / "01.flac", stdin="a\n")
    assert done.stdout.count("[A]pply") == 1
    assert done.stderr.count(f"timbre: {UNLIKE}") == 1
    assert stocked.attribute(fields.NOVEL) == {225: "1"}
    assert new_scores(stocked) == {225, 226}


def test_untagged_music_is_named_by_its_place(stocked, foreign):
    MediaFile(foreign / "01.flac").delete()
    told = stocked("import", "-As", foreign / "01.flac").stderr
    assert f"timbre: flagged {stocked.paths()[225]}: {UNLIKE}" in told


def test_reimports_and_duplicates_keep_their_state(stocked, foreign, tmp_path):
    def import_as_duplicate(action, folder):
        stocked.configure({"import": {"duplicate_action": action}})
        assert "timbre: flagged" not in stocked("import", folder, stdin="u\nu\n").stderr

    stocked("import", "-A", foreign)
    stocked("import", "-AL", "ambient")
    assert flags(stocked) == ("111", "1")
    assert not stocked.attribute(fields.ALBUM_NOVEL)
    import_as_duplicate("remove", foreign)
    assert flags(stocked) == ("111", "1")
    assert len(new_scores(stocked)) == 3

    stocked("novel", "--accept", "ambient")
    import_as_duplicate("remove", foreign)
    assert flags(stocked) == ("000", "0")
    import_as_duplicate("merge", write_album(tmp_path / "more", FOREIGN_STYLE, tracks=1))
    assert flags(stocked) == ("0000", "0")
    assert len(stocked.attribute(fields.MODEL)) == 228


def test_what_was_never_flagged_stays_so(stocked, foreign):
    stocked.add(foreign)
    stocked.configure({"import": {"duplicate_action": "remove"}})
    stocked("import", "-A", foreign)
    assert len(stocked.attribute(fields.MODEL)) == 227
    assert flags(stocked) == ("", "")


def test_a_mostly_unanalysed_library_flags_nothing(stocked, foreign):
    stocked.sql("INSERT INTO items (path) SELECT CAST(id AS BLOB) FROM items LIMIT 60")
    assert "nothing was flagged: only 224 of" in stocked("import", "-A", foreign).stderr
    assert flags(stocked) == ("", "")


def test_a_resumed_import_flags_nothing(stocked, foreign):
    progress = {os.fsencode(foreign.parent): [b"an earlier album"]}
    (stocked.home / "state.pickle").write_bytes(pickle.dumps({"tagprogress": progress}))
    assert "resumes an interrupted one" in stocked("import", "-Ap", foreign.parent).stderr
    assert flags(stocked) == ("", "")
    assert len(stocked.attribute(fields.MODEL)) == 227


def test_an_import_that_outgrows_the_library_stops_flagging(stocked, foreign, tmp_path):
    bulk = write_album(tmp_path / "bulk", "rock", 9, tracks=1, seconds=0.1)
    for copy in range(224):
        shutil.copy(bulk / "01.flac", bulk / f"copy {copy}.flac")
    later = write_album(tmp_path / "later", FOREIGN_STYLE, 2, tracks=1)
    told = stocked("import", "-AC", foreign, bulk, later).stderr
    assert "nothing more was flagged: this import has outgrown" in told
    assert flags(stocked) == ("111", "1")


def test_an_upgraded_track_joins_the_flag_of_its_album(stocked, foreign, tmp_path):
    if not hasattr(DuplicateAction, "UPGRADE"):
        pytest.skip("this version of beets cannot upgrade")
    stocked.configure({"import": {"duplicate_action": "upgrade"}})
    stocked("import", "-A", foreign)
    stocked.sql("UPDATE items SET bitrate = 1")
    stocked("import", "-A", write_album(tmp_path / "better", FOREIGN_STYLE, tracks=1))
    assert set(stocked.attribute(fields.NOVEL)) == new_scores(stocked) == {226, 227, 228}
    assert flags(stocked) == ("111", "1")
