"""`beet simradio` where MPD has the music elsewhere, goes away or refuses, and beets is busy."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import beets
import psutil
import pytest
from beets.ui import UserError

from beetsplug.timbre.demo.music import write_album
from beetsplug.timbre.radio.address import Address, find_address
from tests.plugin.test_simradio import ahead, file_of, listen, put_on, skip, styles
from tests.support.trouble import wait_until


def test_mpd_has_the_music_under_another_name(stocked, start_mpd, tmp_path):
    shutil.copytree(stocked.directory, tmp_path / "share" / "nas" / "flac")
    player = start_mpd(tmp_path / "share")
    put_on(player, f"nas/flac/{file_of('Dub')}")
    stocked("simradio", "--once", "-n", 5)
    assert styles(file.removeprefix("nas/flac/") for file in player.queue()) == {"Dub"}
    assert len(player.queue()) == 6


def test_mpd_has_a_part_of_the_music(stocked, start_mpd):
    player = start_mpd(stocked.directory / "Dub Band 2")
    result = stocked("simradio", "--once", "-n", 6, "artist:Dub Band 1")
    assert len(set(player.queue())) == 6
    assert "tracks that MPD does not have" in result.stderr


def test_the_setting_names_the_folder_that_cannot_be_found(stocked, start_mpd, tmp_path):
    shutil.copytree(stocked.directory, tmp_path / "share" / "flac")
    player = start_mpd(tmp_path / "share")
    stocked.sql("UPDATE items SET length = 100")
    assert "set mpd.music_directory" in stocked.error("simradio", "--once", "genres:Dub")
    stocked.configure(mpd={"music_directory": str(stocked.directory), "strip_path": "flac"})
    stocked("simradio", "--once", "genres:Dub")
    assert len(player.queue()) == 20


def test_odd_names_are_played_and_unknown_music_is_passed_over(stocked, start_mpd, start_radio):
    odd = {2: 'Ünï "quoted" \\.flac'.encode(), 3: b"caf\xe9.flac", 4: b'x"\nclear\n.flac'}
    for track, name in odd.items():
        old = file_of("Dub", track=track)
        (stocked.directory / old).rename(stocked.directory / os.fsdecode(name))
        stocked.sql("UPDATE items SET path = ? WHERE title = ?", name, f"Dub Song 1.1.{track}")
    write_album(stocked.directory, "techno", 9, tracks=1)
    player = start_mpd()
    theirs = [file_of("Dub"), "Techno 9.1/01.flac", f"http://127.0.0.1:{player.port}/stream"]
    put_on(player, *theirs)
    radio = start_radio("-n", 4, "--from", "album:'Dub 1.1'")
    radio.wait_until_it_says("Dub Song 1.1.", times=2)
    assert player("status")["playlistlength"] == "5"
    assert [player("playlistinfo", place)[0]["file"] for place in range(3)] == theirs
    assert "Dub Song 1.1.4" not in radio.said


def test_it_outlasts_a_restart_of_mpd(player, start_radio):
    put_on(player, file_of("Folk"))
    radio = start_radio()
    heard = listen(player, 4)
    ahead(player)
    player.stop()
    radio.wait_until_it_says("Waiting for MPD to come back")
    player.start()
    radio.wait_until_it_says("Keeping the queue", times=2)
    heard += listen(player, 4)
    assert len(set(heard)) == 8
    assert styles(heard) == {"Folk"}


def test_it_outlasts_a_locked_library_and_plays_what_is_imported(
    stocked, player, start_radio, tmp_path
):
    stocked.configure(timeout=0.1)
    put_on(player, file_of("Dub"))
    radio = start_radio("--from", "artist:'Dub Band 1'")
    ahead(player)
    with closing(sqlite3.connect(stocked.database)) as database:
        database.execute("BEGIN EXCLUSIVE")
        skip(player)
        radio.wait_until_it_says("another program has locked it")
    ahead(player)
    stocked.configure(timeout=5)
    stocked("import", "-A", write_album(tmp_path, "dub", 1, 3))
    player.update()
    assert any("Dub 1.3" in file for file in listen(player, 10))


def test_its_memory_is_of_tracks_and_may_be_damaged(stocked, player):
    def mix():
        player("clear")
        stocked("simradio", "--once", "-n", 4, "--from", "artist:'Dub Band 1'", "genres:Dub")
        return set(player.queue())

    first = mix()
    # The ids of what was played go to the other tracks, as after a removal and an import.
    paths = {id_: path for id_, path in stocked.paths().items() if "Dub Band 1" in str(path)}
    played = [id_ for id_ in paths if str(paths[id_].relative_to(stocked.directory)) in first]
    for one, other in zip(played, paths.keys() - played, strict=True):
        for table, column in ("items", "id"), ("item_attributes", "entity_id"):
            for old, new in (one, -1), (other, one), (-1, other):
                stocked.sql(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", new, old)
    memory = stocked.home / "library.db.timbre-cache" / "radio.npz"
    after_reuse = mix()
    memory.write_bytes(memory.read_bytes()[:-100])
    assert after_reuse == mix() == first
    assert not mix() & first


def test_passwords_and_a_socket(stocked, start_mpd, tmp_path):
    player = start_mpd(password="open sesame", socket=tmp_path / "s")
    assert "set mpd.password" in stocked.error("simradio")
    stocked.configure(mpd={"password": "barley"})
    [line] = stocked.error("simradio").splitlines()
    assert line.endswith("refuses the password; check mpd.password")
    assert "barley" not in stocked("config").stdout
    stocked.configure(mpd={"password": "open sesame"})
    stocked("simradio", "--once", "-n", 2, "genres:Dub")
    stocked.configure(mpd={"password": ""})
    stocked("simradio", "--once", "-n", 2, "--host", f"open sesame@{tmp_path / 's'}")
    assert len(player.queue()) == 4


def test_mistakes_get_one_sentence(stocked, player, start_radio):
    assert "no track matches the query" in stocked.error("simradio", "genres:Polka")
    assert "-n must be" in stocked.error("simradio", "-n", 0)
    [line] = stocked.error("simradio", "--host", stocked.home / "socket").splitlines()
    assert f"cannot reach MPD at {stocked.home / 'socket'}" in line
    start_radio()
    assert "another `beet simradio`" in stocked.error("simradio")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_sleeps_until_a_signal_ends_it(player, start_radio, stop):
    put_on(player, file_of("Dub"))
    radio = start_radio()
    ahead(player)
    process = psutil.Process(radio.process.pid)
    wait_until(lambda: process.cpu_percent(0.3) == 0)
    process.send_signal(stop)
    assert radio.process.wait(10) == 0


@pytest.mark.parametrize(
    ("environment", "section", "expected"),
    [
        ({}, {}, ("localhost", 6600, "")),
        ({"MPD_HOST": "secret@den", "MPD_PORT": "6601"}, {}, ("den", 6601, "secret")),
        ({"MPD_HOST": "@mpd"}, {"password": 1234}, ("@mpd", 6600, "1234")),
        ({"MPD_HOST": "den"}, {"host": "/run/a@b", "port": 7}, ("/run/a@b", 7, "")),
        ({"MPD_PORT": "many"}, {}, None),
    ],
)
def test_the_address_that_it_would_use(monkeypatch, environment, section, expected):
    config = beets.IncludeLazyConfig("beets")
    config.read(user=False, defaults=False)
    config.set({"mpd": section})
    monkeypatch.setattr("beetsplug.timbre.radio.address.config", config)
    monkeypatch.setattr(os, "environ", environment)
    if expected:
        assert find_address() == Address(*expected)
    else:
        with pytest.raises(UserError, match="port must be"):
            find_address()
