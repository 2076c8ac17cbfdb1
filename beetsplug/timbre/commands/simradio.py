"""`beet simradio`: keeps MPD's queue filled with music that follows from what is playing."""

from __future__ import annotations

import signal
from contextlib import suppress
from functools import partial
from optparse import Values
from typing import TYPE_CHECKING

from beets import config
from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import add_examples, open_service, print_formatted
from beetsplug.timbre.commands.playlist_options import from_option, unlike_option
from beetsplug.timbre.console import note
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.store.matching import load

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service
    from beetsplug.timbre.service.radio import Music

AHEAD = 3
MAX_NUMBER = 1_000


def command() -> Subcommand:
    config["mpd"]["password"].redact = True
    simradio = Subcommand("simradio", help="keep MPD's queue filled with music that sounds alike")
    simradio.parser.usage = "%prog [options] [QUERY]"
    add = simradio.parser.add_option
    add("--once", action="store_true", help="queue one mix after the current track, and exit")
    add("-n", "--number", type="int", metavar="N", help="tracks to keep ahead, or for --once")
    add("--from", action="append", metavar="QUERY", help="choose only from this music")
    add("--unlike", action="append", metavar="QUERY", help="keep away from this music")
    add("--host", help="MPD's host or socket")
    add("--port", type="int", help="MPD's port")
    add_examples(
        simradio,
        ("beet simradio", "Follow whatever you put on, until Ctrl-C."),
        ("beet simradio artist:Marley --from year:..1985", "Stay near one artist's sound."),
        ("beet simradio --once -n 20", "Queue 20 tracks like the one that is playing."),
    )
    simradio.func = _run
    return simradio


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    if options.number is not None and not 1 <= options.number <= MAX_NUMBER:
        raise UserError(f"-n must be from 1 to {MAX_NUMBER:,}")
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), open_service(lib, long_running=not options.once) as service:
        _play(service, options, arguments)


def _play(service: Service, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.radio.address import find_address
    from beetsplug.timbre.radio.folders import Folders
    from beetsplug.timbre.radio.player import Player
    from beetsplug.timbre.radio.running import keep_filling
    from beetsplug.timbre.radio.station import Station
    from beetsplug.timbre.service.radio import Radio

    address = find_address(options.host, options.port)
    # Building the index can take longer than MPD keeps a silent connection, so this one is closed.
    with Player(address) as player:
        if not options.once and player.has_radio():
            raise UserError(f"another `beet simradio` is filling the queue of MPD at {address}")
        mounts = Folders.find(service.store, player).mounts
    radio = Radio(service, partial(_music, service, options, arguments))
    if not mounts:
        remedy = "set mpd.music_directory to the folder in which beets sees MPD's music"
        raise UserError(
            f"found none of beets' tracks in MPD at {address}; run `mpc update`, or {remedy}"
        )
    count = options.number or (service.settings.playlist_length if options.once else AHEAD)
    station_on = partial(Station, service, radio, count, partial(_print_tracks, service))
    if not options.once:
        return keep_filling(address, station_on, service.reporter)
    with Player(address) as player:
        queued = station_on(player).queue_mix()
    if not queued:
        raise UserError("queued nothing: no other track that MPD has fits, or its queue is full")
    return note(f"Queued {plural(queued, 'track')}{f' of {count}' if queued < count else ''}.")


def _music(service: Service, options: Values, arguments: list[str]) -> Music:
    from beetsplug.timbre.service.radio import Music

    return Music(
        service.matching(arguments) if arguments else None,
        from_option(service, getattr(options, "from")),
        unlike_option(service, options.unlike),
    )


def _print_tracks(service: Service, ids: list[int]) -> None:
    for item in load(service.store, ids):
        print_formatted(item, "", None)
