"""Nothing is lost: beside other processes, with a disk offline, or after a slip of the hand."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest
from mutagen.id3 import ID3, TIT2

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_album
from mixcore.file_tags import read_tags
from mixcore.synth import synthesise
from tests.support.library import STOCKED_TRACKS
from tests.support.sound import encode
from tests.support.trouble import wait_until

SEED = "title:=Rock Song 1.1.1"
LIKE_ROCK = "sounds_like:genres:Rock"


def side_by_side(beet, *commands):
    with ExitStack() as stack:
        for process in [stack.enter_context(beet.start(*command)) for command in commands]:
            told = process.communicate(timeout=300)[1]
            assert process.returncode == 0, told
            assert "the import goes on" not in told, told


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_several_processes_keep_every_edit(stocked, tmp_path, journal):
    stocked.sql(f"PRAGMA journal_mode = {journal}")
    stocked.configure(timeout=60)
    for artist in range(8, 14):
        write_album(tmp_path / str(artist % 2), "rock", artist, tracks=2, seconds=2)
    edits = [("modify", "-yWM", f"album_id:{n}", f"mood=calm {n}") for n in range(1, 4)]
    imports = [("import", "-A", tmp_path / folder) for folder in "01"]
    side_by_side(stocked, *imports, *edits, ("simplaylist", SEED), ("novel", "--rescan"))
    assert stocked.sql("PRAGMA integrity_check") == [("ok",)]
    assert len(stocked.paths()) == len(stocked.attribute(fields.MODEL)) == STOCKED_TRACKS + 12
    assert len(stocked.attribute("mood")) == 12


@pytest.mark.skipif(sys.platform == "win32", reason="the locks are those of POSIX")
def test_an_import_keeps_its_hold_on_a_write_ahead_log(stocked, tmp_path):
    stocked.sql("PRAGMA journal_mode = wal")
    album = write_album(tmp_path, "rock", 8, tracks=1)
    with stocked.start("import", album, stderr=subprocess.STDOUT) as importing:
        assert any("like your library" in line for line in importing.stdout)
        # A process that finds no other's lock takes itself for the last, and deletes the log.
        stocked("modify", "-yWM", "id:1", "mood=calm")
        assert stocked.database.with_name("library.db-wal").exists()
        importing.communicate("u\n", timeout=300)
    assert stocked.attribute("mood") == {1: "calm"}


@pytest.mark.parametrize("command", [("similar", SEED), ("simplaylist", SEED), ("ls", LIKE_ROCK)])
def test_a_database_that_gets_locked_is_one_sentence(stocked, command):
    stocked.configure(timeout=0.05, plugins=["timbre", "lockout"])
    assert "another program has locked it" in stocked.error(*command)


def test_writing_tags_twice_at_once_changes_nothing_else(beet, tmp_path):
    album = write_album(tmp_path / "in", "rock", seconds=2)
    old_tag = ID3()
    old_tag.add(TIT2(text="Old"))
    old_tag.save(encode(album / "05.mp3", "libmp3lame", synthesise("rock")), v2_version=3)
    files = beet.add(album)
    beet("timbre")
    linked = files.pop(max(files, key=lambda id_: files[id_].name.startswith("01")))
    (tmp_path / "seeding.flac").hardlink_to(linked)
    times = {path: path.stat().st_mtime_ns for path in beet.paths().values()}

    beet.configure(timeout=60, timbre={"write": True})
    side_by_side(beet, ["timbre"], ["timbre"])
    models = beet.attribute(fields.MODEL)
    assert all(read_tags(path)["TIMBRE_MODEL"] == models[id_] for id_, path in files.items())
    assert {path: path.stat().st_mtime_ns for path in times} == times
    assert ID3(next(beet.directory.rglob("*.mp3"))).version == (2, 3, 0)
    assert "another hard link" in beet("timbre", "--force").stderr
    assert linked.samefile(tmp_path / "seeding.flac")
    assert beet.attribute(fields.MODEL) == models


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["simplaylist", SEED], "config.yaml"),
        (["simplaylist", SEED], "album.cue"),
        (["simplaylist", SEED], "library.db"),
        (["simplaylist", SEED], "link.m3u"),
        (["timbre-map"], "link.html"),
        (["timbre-eval"], "link.png"),
    ],
)
def test_output_replaces_no_file_of_another_kind(stocked, command, name):
    file = stocked.home / name
    if name.startswith("link"):
        file.symlink_to(stocked.paths()[1])
    elif not file.exists():
        file.write_text('FILE "album.flac" WAVE\n  TRACK 01 AUDIO\n')
    before = file.read_bytes()
    assert "choose another name" in stocked.error(*command, "-o", name)
    assert file.read_bytes() == before


def test_the_database_is_never_read_as_a_playlist(stocked):
    assert "is the library's database" in stocked.error("simplaylist", "--seeds", "library.db")


def test_exclude_may_name_a_recording(stocked):
    stocked.configure(timbre={"exclude": "timbre_recording::^2$"})
    [match] = stocked.json("similar", "id:1", "-n", STOCKED_TRACKS)
    assert {neighbor["id"] for neighbor in match["neighbors"]} == set(stocked.paths()) - {1, 2}


def test_a_playlist_is_replaced_behind_a_link_and_under_any_name(stocked):
    (stocked.home / "link").symlink_to("real.m3u")
    for name in "list.txt", "link":
        for count in 2, 3:
            stocked("simplaylist", SEED, "-n", count, "-o", name)
        assert len((stocked.home / name).read_text().splitlines()) == 3
    assert (stocked.home / "link").is_symlink()


def test_an_offline_disk_changes_no_saved_list(stocked):
    matches = stocked.lines("ls", LIKE_ROCK)
    stocked("simplaylist", SEED, "-n", 10, "-o", "list.m3u")
    stocked("simplaylist", "--prune", "list.m3u", "-o", "list.m3u")
    saved = (stocked.home / "list.m3u").read_text()
    for folder in stocked.directory.glob("Rock*"):
        shutil.rmtree(folder)
    assert stocked.lines("ls", LIKE_ROCK) == matches
    stocked("simplaylist", "--prune", "list.m3u", "-o", "list.m3u")
    assert (stocked.home / "list.m3u").read_text() == saved


def test_pruning_keeps_all_text_but_that_of_the_track_that_goes(stocked):
    stocked.configure(timbre={"exclude": "id:1 , id:3"})
    first, second, third = (stocked.paths()[id_] for id_ in (1, 2, 3))
    head, kept = ["#EXTM3U", "#PLAYLIST:Evening"], ["#EXTINF:5,Two", str(second)]
    lines = [*head, "#EXTINF:5,One", first, *kept, "# Side B", "#EXTINF:5,Three", third, "# End"]
    (stocked.home / "list.m3u").write_text("\n".join(map(str, lines)))
    pruned = stocked.lines("simplaylist", "--prune", "list.m3u", "-o", "-")
    assert pruned == [*head, *kept, "# Side B", "# End"]


@pytest.mark.parametrize("term", [LIKE_ROCK, f"^{LIKE_ROCK}", "similarity:..0.5"])
def test_sounds_like_never_says_yes_to_an_import(stocked, tmp_path, term):
    stocked.configure(
        plugins=["timbre", "echo", "advancedrewrite", "ihate"],
        advancedrewrite=[{"match": term, "replacements": {"grouping": "Loud"}}],
        ihate={"skip": [term]},
        paths={"default": "$grouping/$title"},
    )
    stocked("import", write_album(tmp_path, "folk", 8, tracks=1))
    assert stocked.paths()[STOCKED_TRACKS + 1].name == "Folk Song 8.1.1.flac"
    assert not (stocked.directory / "Loud").exists()


def test_sounds_like_follows_the_library_under_beet_web(stocked):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    stocked.configure(plugins=["timbre", "web"], web={"host": "127.0.0.1", "port": port})

    def ask(query):
        url = f"http://127.0.0.1:{port}/item/query/{quote(query)}"
        with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=60) as answer:
            return {track["id"] for track in json.load(answer)["results"]}

    # A flexible attribute makes beets match in Python, not in SQL.
    queries = LIKE_ROCK, f"^mood:x/{LIKE_ROCK}"
    with stocked.start("web") as web:
        try:
            wait_until(lambda: ask("id:1"), web)
            for query in queries:
                rock = ask("genres:Rock")
                assert ask(query)
                assert ask(query) <= rock
                other = "Dub" if query == LIKE_ROCK else "Folk"
                stocked.sql("UPDATE items SET genres = 'Old' WHERE genres = 'Rock'")
                stocked.sql("UPDATE items SET genres = 'Rock' WHERE genres = ?", other)
        finally:
            web.kill()


def test_the_limit_plugin_picks_the_same_tracks_as_for_ls(stocked):
    stocked.configure(plugins=["timbre", "limit"])
    query = "genres:Rock", "<3"
    expected = stocked.lines("ls", "-f", "$id", *query)
    assert expected
    assert [str(match["id"]) for match in stocked.json("similar", *query)] == expected


def test_declining_to_accept_changes_nothing(flagged):
    shutil.rmtree(cache := flagged.home / "library.db.timbre-cache")
    flagged("novel", "--accept", stdin="n\n")
    assert not (cache / "novelty.npz").exists()
