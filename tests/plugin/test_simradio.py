"""`beet simradio` with a real MPD: what it queues, and its manners toward the listener's queue."""

import re
import shlex
import time
from pathlib import Path

import pytest

from tests.support.trouble import wait_until

STYLE_SIZE = 56
MANUAL = Path(__file__).parents[2] / "docs" / "radio.md"


def file_of(style, artist=1, album=1, track=1):
    name = f"{artist}.{album}"
    return f"{style} Band {artist}/{style} {name}/{track:02} {style} Song {name}.{track}.flac"


def styles(files):
    return {file.split()[0] for file in files}


def pause(player):
    wait_until(lambda: float(player("status")["elapsed"]) > 0)
    player("pause", 1)


def put_on(player, *files):
    """Queue the files, and pause at the start of the first."""
    ids = [player("addid", file) for file in files]
    player("playid", ids[0])
    pause(player)


def ahead(player, count=3):
    """The files after the current one, once there are this many."""

    def upcoming():
        files = player.queue()[int(player("status").get("song", -1)) + 1 :]
        return len(files) == count and files

    return wait_until(upcoming)


def skip(player):
    """Go on to the next track, and stay paused."""
    status = player("status")
    if status["consume"] == status["random"] == "0":
        player("seekid", status["nextsongid"], 0)
    else:
        player("next")
        pause(player)
    return player.playing()


def listen(player, tracks, count=3):
    """The files of the next tracks, each of which is skipped."""
    return [ahead(player, count) and skip(player) for _ in range(tracks)]


def test_it_follows_the_listener_from_one_style_to_another(player, start_radio):
    radio = start_radio()
    radio.wait_until_it_says("Waiting for you to queue music")
    put_on(player, file_of("Dub"))
    heard = [file_of("Dub"), *listen(player, 12)]
    assert styles(heard) == {"Dub"}
    assert len(set(heard)) == len(heard)
    artists = [file.split("/")[0] for file in heard]
    assert all(len(set(artists[at : at + 4])) == 4 for at in range(len(artists) - 3))
    assert "Dub Band" in radio.said

    # The radio's own tracks make way, and the listener's stay as they are.
    ahead(player)
    player("add", file_of("Rock"))
    wait_until(lambda: styles(player.queue()[len(heard) :]) == {"Rock"})
    assert ahead(player)[0] == file_of("Rock")
    assert player.queue()[: len(heard)] == heard
    assert styles(listen(player, 6)) == {"Rock"}

    player("clear")
    put_on(player, file_of("Folk"))
    assert styles(listen(player, 4)) == {"Folk"}
    assert player("status")["state"] == "pause"


def test_a_query_holds_it_and_a_stopped_player_stays_stopped(stocked, player, start_radio):
    stocked.configure(timbre={"exclude": "artist:'Band 2'"})
    options = "--from", "^artist:'Band 3'", "--unlike", "artist:'Folk Band 4'"
    radio = start_radio("album:Folk 1.1", *options)
    assert styles(ahead(player)) == {"Folk"}
    assert player("status")["state"] == "stop"
    put_on(player, file_of("Techno"))
    heard = listen(player, 12)
    assert styles(heard) == {"Folk"}
    assert not {file.split("/")[0][-1] for file in heard} & set("234")

    # Without the query, it goes on from what is playing.
    ahead(player)
    radio.close()
    start_radio()
    assert styles(listen(player, 5)) == {"Folk"}


def test_nothing_repeats_until_the_music_is_used_up_even_across_restarts(player, start_radio):
    player("consume", 1)
    put_on(player, file_of("Techno"))
    first = start_radio()
    heard = [file_of("Techno"), *listen(player, 20)]
    ahead(player)
    first.process.terminate()
    first.process.wait()
    start_radio()
    heard += listen(player, 60)
    new = len(set(heard))
    assert styles(heard) == {"Techno"}
    assert 0.8 * STYLE_SIZE <= new == len(set(heard[:new]))
    assert set(heard[new : new + 5]) <= set(heard[:15])


@pytest.mark.parametrize("modes", ["repeat", "random", "random repeat", "random consume"])
def test_every_track_plays_once_in_any_mode(player, start_radio, modes):
    for mode in modes.split():
        player(mode, 1)
    album = [file_of("Rock", track=track) for track in (1, 2, 3, 4)]
    for file in album:
        player("add", file)
    player("play")
    pause(player)
    start_radio()
    heard = [player.playing()]
    while len(heard) < 14:
        consumed = len(heard) - 1 if "consume" in modes else 0
        wait_until(lambda: len(player.queue()) + consumed == len(heard) + 3)  # noqa: B023
        heard.append(skip(player))
    assert len(set(heard)) == len(heard)
    assert styles(heard) == {"Rock"}
    if "consume" not in modes:
        assert player.queue()[:4] == album


def test_turning_random_on_does_not_bring_back_what_was_played(player, start_radio):
    put_on(player, file_of("Rock"))
    start_radio()
    heard = listen(player, 12)
    ahead(player)
    player("random", 1)
    for _ in range(6):
        wait_until(lambda: sum("prio" in entry for entry in player("playlistinfo")) == 3)
        heard.append(skip(player))
    assert len(set(heard)) == len(heard)


def test_a_track_on_repeat_does_not_grow_the_queue(player, start_radio):
    player("repeat", 1)
    player("single", 1)
    put_on(player, file_of("Rock"))
    start_radio()
    queued = ahead(player)
    player("seekcur", 4.8)
    player("pause", 0)
    wait_until(lambda: 0.3 < float(player("status")["elapsed"]) < 4)
    assert player.queue() == [file_of("Rock"), *queued]


def test_a_skip_steers_away_and_a_track_played_through_draws_near(stocked, player, start_radio):
    def after_leaving_at(second):
        (stocked.home / "library.db.timbre-cache" / "radio.npz").unlink(missing_ok=True)
        player("clear")
        put_on(player, file_of("Folk"))
        radio = start_radio("-n", 1)
        [judged] = listen(player, 1, count=1)
        player("seekcur", second)
        ahead(player, 1)
        time.sleep(0.3)  # For the radio to see how far the track has got.
        later = listen(player, 1, count=1)
        for _ in range(12):  # What follows a stop is no verdict.
            ahead(player, 1)
            player("stop")
            time.sleep(0.1)
            player("play", len(player.queue()) - 1)
            later.append(player.playing())
        radio.close()
        return judged, later

    (judged, after_skip), (same, after_like) = after_leaving_at(0), after_leaving_at(4.5)
    assert judged == same
    [found] = stocked.json("similar", f"path:{stocked.directory / judged}", "-n", 223)
    away = {one["path"]: one["distance"] for one in found["neighbors"]}
    skipping, liking = (
        sum(away[str(stocked.directory / file)] for file in files)
        for files in (after_skip, after_like)
    )
    assert skipping > liking


def test_a_full_queue_loses_only_what_the_radio_has_played(start_mpd, start_radio):
    player = start_mpd(max_playlist_length=7)
    theirs = [file_of("Dub"), file_of("Dub", 2)]
    put_on(player, *theirs)
    start_radio()
    assert len(set(listen(player, 10))) == 10
    assert player.queue()[:2] == theirs


def test_once_queues_a_mix_after_the_current_track(stocked, player):
    assert "give a query" in stocked.error("simradio", "--once")
    theirs = [file_of("Rock"), file_of("Dub"), file_of("Folk")]
    put_on(player, *theirs)
    skip(player)
    result = stocked("simradio", "--once", "-n", 8)
    *before, last = player.queue()
    assert [*before[:2], last] == theirs
    assert len(set(before[2:])) == len(result.stdout.splitlines()) == 8
    assert styles(before[2:]) == {"Dub"}
    assert "Queued 8 tracks." in result.stderr

    player("clear")
    stocked("simradio", "--once", "genres:Dub")
    assert len(set(player.queue()) - set(before[2:])) == 20
    assert player("status")["state"] == "stop"


def test_once_says_when_the_music_runs_out(stocked, player):
    put_on(player, file_of("Dub"))
    result = stocked("simradio", "--once", "--from", "album:'Dub 2.1'")
    assert "Queued 4 tracks of 20." in result.stderr
    assert len(set(player.queue())) == 5


def test_the_examples_of_the_manual(stocked, player, start_radio):
    stocked.sql("UPDATE items SET year = 1959")
    stocked.sql("UPDATE items SET artist = 'Miles Davis' WHERE album = 'Folk 1.1'")
    examples = re.findall(r"^beet simradio (.*)", MANUAL.read_text(encoding="utf-8"), re.MULTILINE)
    endless, once = (shlex.split(example, comments=True) for example in examples)
    start_radio(*endless)
    before = ahead(player)
    stocked("simradio", *once)
    assert styles(player.queue()) == {"Folk"}
    assert len(set(player.queue()) - set(before)) == 20
