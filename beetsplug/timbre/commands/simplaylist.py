"""`beet simplaylist`: builds a playlist from seeds, or prunes or reorders one."""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable
from dataclasses import replace
from optparse import Values
from typing import TYPE_CHECKING

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import fields
from beetsplug.timbre.commands.common import flag, open_service, refuse_together
from beetsplug.timbre.commands.playlist_options import (
    asks_for,
    bounds_length,
    from_option,
    matches_of_each,
    time_option,
    unlike_option,
)
from beetsplug.timbre.console import note

if TYPE_CHECKING:
    from beetsplug.timbre.commands.playlist_files import PlaylistFiles
    from beetsplug.timbre.service import Service
    from beetsplug.timbre.service.playlist import Request

DEFAULT_ALBUMS = 5
_USAGE = """%prog [options] QUERY
       %prog [options] --prune FILE | --reorder FILE

Examples:
  beet simplaylist title:Teardrop --time 1h30m -o evening.m3u
  beet simplaylist artist:Marley --to artist:Vivaldi -n 16"""
_OVERRIDING = "playlist_dir", "relative_to", "prefix", "forward_slash", "urlencode", "uri_format"
_LEAST = {"number": 1, "artist_gap": 0, "album_gap": 0, "random_seed": 0, "tolerance": 0, "s": 0}
_BUILDING = "seeds", "weight", "walk", "to", "album", "variety", "random_seed", "any_length"
_JUDGING = "rule", "s", "tolerance"
_DROPPING = "prune", "from", "unlike", "avoid", "number", "time", "distance", *_JUDGING
_CONFLICTS = {
    "prune": _BUILDING,
    "reorder": _BUILDING + _DROPPING,
    "keep_outliers": _JUDGING,
    "order": ("walk", "to"),
}


def command() -> Subcommand:
    simplaylist = Subcommand("simplaylist", help="build a playlist of music that sounds alike")
    parser = simplaylist.parser
    parser.usage = _USAGE

    def section(title: str, description: str | None = None) -> Callable[..., object]:
        return parser.add_option_group(title, description).add_option

    add = section("Which music")
    add("--seeds", action="append", metavar="FILE", help="take seeds from an M3U; - reads stdin")
    add("--weight", action="append", metavar="FIELD", help="weigh the seeds, as by play_count")
    add("--from", action="append", metavar="QUERY", help="choose only from this music")
    add("--unlike", action="append", metavar="QUERY", help="keep away from this music")
    add("--avoid", action="append", metavar="FILE", help="leave out the songs of an M3U")
    add("--any-length", action="store_true", help="allow tracks far shorter or longer than seeds")

    add = section("Which kind of list")
    add("--walk", action="store_true", help="let each track follow from the last")
    add("--to", action="append", metavar="QUERY", help="lead to this music; repeat for more stops")
    add("-a", "--album", action="store_true", help="play whole albums in track order")
    add("--prune", action="append", metavar="FILE", help="print an M3U without its outliers")
    add("--reorder", action="append", metavar="FILE", help="print an M3U in its smoothest order")

    add = section("Length and order")
    add(
        "-n", "-l", "--number", "--limit", type="int", metavar="N", help="tracks, or albums with -a"
    )
    add("-t", "--time", help="total playing time, such as 45 or 1h30m")
    add("--order", choices=["rising", "falling", "arc"], help="energy: rising, falling or arc")
    add("--artist-gap", type="int", metavar="N", help="others between two by one artist")
    add("--album-gap", type="int", metavar="N", help="others between two from one album")
    add("--variety", action="store_true", help="give a different list each time")
    add("--random-seed", type="int", metavar="N", help="repeat a list made with --variety")

    add = section("Outliers")
    add("--keep-outliers", action="store_true", help="do not leave out what does not fit")
    add("--tolerance", type="float", metavar="X", help="the greatest misfit to keep (default 1)")
    add("--explain", action="store_true", help="say what was left out, and why")

    add = section("Output")
    add("-f", "--format", help="print with custom format")
    add("-p", "--path", action="store_true", help="print paths")
    add("--json", action="store_true", help="print one JSON object per track")
    add("-o", "--file", help="write an M3U playlist; - is standard output")
    add("--output", choices=["m3u", "extm3u"], help="the playlist's format: m3u or extm3u")
    add("-d", "--playlist-dir", metavar="PATH", help="the folder for -o")
    add("--relative-to", metavar="PATH", help="write paths from: playlist, library or a folder")
    add("--prefix", help="put this before every path")
    add("--forward-slash", action="store_true", help="write forward slashes on Windows too")
    add("--urlencode", action="store_true", help="URL-encode the paths")
    add("--uri-format", metavar="TEMPLATE", help="write this, with $id, in place of each path")

    add = section(
        "The paper's methods", "Slower and less accurate. For comparing with Flexer's results."
    )
    add("--rule", choices=["ratio"], help="ratio: find outliers by ratio-reject")
    add("-s", type="float", help="deviations above the mean for --rule ratio (default 2)")
    add("--distance", choices=["default", "likelihood"], help="default or likelihood")
    simplaylist.func = _run
    return simplaylist


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.commands import playlist_report
    from beetsplug.timbre.commands.playlist_files import PlaylistFiles
    from beetsplug.timbre.service import editing, playlist

    _check(options, arguments)
    overrides = {key: getattr(options, key) for key in (*_OVERRIDING, "output")}
    with open_service(lib, **overrides) as service:
        files = PlaylistFiles(service, options)
        request = _request(service, files, options)
        if sources := options.prune or options.reorder:
            old, ids = files.read(sources[0])
            edit = editing.prune if options.prune else editing.reorder
            found, places = edit(service, ids, request)
            playlist_report.edited(service, found, len(ids), explain=options.explain)
            return files.deliver(found.tracks, old.keeping(places))
        seeds = sorted(
            {*(service.matching(arguments) if arguments else ()), *files.ids(options.seeds)}
        )
        if options.weight:
            weights = playlist.weights_of(service, seeds, options.weight[0])
            seeds, request = list(weights), replace(request, weights=weights)
        found = playlist.build(service, seeds, request)
        playlist_report.built(service, found, request, explain=options.explain)
        return files.deliver(found.tracks)


def _request(service: Service, files: PlaylistFiles, options: Values) -> Request:
    from beetsplug.timbre.service.playlist import Request
    from mixcore.novelty.reject import DEFAULT_S
    from mixcore.playlist.ordering import Shape
    from mixcore.playlist.rules import Length

    builds = not (options.prune or options.reorder)
    usual = DEFAULT_ALBUMS if options.album else service.settings.playlist_length
    count = options.number or (usual if builds and not options.time else math.inf)
    if options.variety and options.random_seed is None:
        options.random_seed = secrets.randbelow(1_000_000)
        note(f"To repeat this list, add --random-seed {options.random_seed}")
    pool = getattr(options, "from")
    is_spaced = builds or options.artist_gap or options.album_gap  # Only on request, if it exists.
    return Request(
        Length(count, time_option(options.time)),
        only=from_option(service, pool),
        unlike=unlike_option(service, options.unlike),
        avoid=files.ids(options.avoid, may_be_empty=True),
        stops=matches_of_each(service, options.to, "--to"),
        walk=bool(options.walk),
        albums=bool(options.album),
        order=options.order and Shape(options.order),
        inbox=asks_for(pool, *fields.FLAG_OF.values(), *fields.NOVELTY_OF.values()),
        likelihood=options.distance == "likelihood",
        artist_gap=options.artist_gap if is_spaced else 0,
        album_gap=options.album_gap if is_spaced else 0,
        tolerance=None if options.keep_outliers else options.ensure_value("tolerance", 1.0),
        ratio_s=options.ensure_value("s", DEFAULT_S) if options.rule else options.s,
        variety=options.random_seed,
        any_duration=options.any_length or bounds_length(pool),
    )


def _check(options: Values, arguments: list[str]) -> None:
    for name, least in _LEAST.items():
        value = getattr(options, name)
        if value is not None and not least <= value < math.inf:
            raise UserError(f"{flag(name)} must be {least} or more")
    time_option(options.time)
    for name, others in _CONFLICTS.items():
        refuse_together(options, name, others)
    for name in "prune", "reorder", "weight":
        if len(getattr(options, name) or ()) > 1:
            raise UserError(f"{flag(name)} can be given only once")
    edited = options.prune or options.reorder
    if edited and arguments:
        raise UserError(
            f"--{'prune' if options.prune else 'reorder'} takes a playlist and no query"
        )
    if not (edited or options.seeds or arguments):
        raise UserError("name the seeds with a query or with --seeds FILE")
    if [*(edited or options.seeds or ()), *(options.avoid or ())].count("-") > 1:
        raise UserError("only one playlist can come from standard input")
    if len(options.to or ()) > 1 and (options.number or math.inf) <= len(options.to):
        raise UserError(f"-n must be {len(options.to) + 1} or more, for the start and each --to")
    if options.file == "-" and options.json:
        raise UserError("-o - does not go with --json")
