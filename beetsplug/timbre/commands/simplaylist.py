"""`beet simplaylist`: a playlist of music like the seeds, without outliers."""

from __future__ import annotations

import math
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterable
from optparse import Values
from typing import TYPE_CHECKING

from beets.library import Album, Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import flag, open_service, refuse_together
from beetsplug.timbre.console import note
from beetsplug.timbre.reporting import plural
from mixcore.playlist.programme import Length, Refusal

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service
    from beetsplug.timbre.service.playlist import Playlist, Request

DEFAULT_ALBUMS = 5
_SEEDS_NAMED = 5
_OVERRIDING = "playlist_dir", "relative_to", "prefix", "forward_slash", "urlencode", "uri_format"
_REFUSED = {
    Refusal.OUTLIER: "not fitting",
    Refusal.UNLIKE: "near the unwanted sound",
    Refusal.SAME_SONG: "repeating a song",
    Refusal.BARRED: "excluded",
    Refusal.TOO_LONG: "beyond the length",
}
_LEAST = {"number": 1, "artist_gap": 0, "album_gap": 0, "random_seed": 0, "tolerance": 0, "s": 0}
_NOT_WITH_PRUNE = "seeds", "walk", "to", "album", "variety", "random_seed"
_NOT_WITH_KEEP_OUTLIERS = "rule", "s", "tolerance"


def command() -> Subcommand:
    simplaylist = Subcommand("simplaylist", help="build a playlist of music that sounds alike")
    parser = simplaylist.parser
    parser.usage = "%prog [options] QUERY\n       %prog [options] --prune FILE"

    def section(title: str) -> Callable[..., object]:
        return parser.add_option_group(title).add_option

    add = section("Seeds and pool")
    add("--seeds", metavar="FILE", help="take seeds from an M3U playlist")
    add("--unlike", metavar="QUERY", help="keep away from this music")
    add("--from", dest="pool", metavar="QUERY", help="choose only from this music")

    add = section("Modes")
    add("--walk", action="store_true", help="let each track follow from the last")
    add("--to", metavar="QUERY", help="make an even path from the seed to this music")
    add("-a", "--album", action="store_true", help="play whole albums in track order")
    add("--prune", metavar="FILE", help="print an M3U playlist without its outliers")

    add = section("Length and order")
    add(
        "-n", "-l", "--number", "--limit", type="int", metavar="N", help="tracks, or albums with -a"
    )
    add("-t", "--time", type="float", metavar="MINUTES", help="total playing time")
    add("--artist-gap", type="int", metavar="N", help="others between two by one artist")
    add("--album-gap", type="int", metavar="N", help="others between two from one album")
    add("--variety", action="store_true", help="give a different list each time")
    add("--random-seed", type="int", metavar="N", help="repeat a list made with --variety")

    add = section("Outliers and distance")
    add("--keep-outliers", action="store_true", help="do not leave out what does not fit")
    add("--tolerance", type="float", metavar="X", help="the greatest misfit to keep (default 1)")
    add("--explain", action="store_true", help="say what was left out, and why")
    add("--rule", choices=["ratio"], help="ratio: find outliers by Flexer's ratio-reject")
    add("-s", type="float", help="deviations above the mean for --rule ratio (default 2)")
    add("--distance", choices=["default", "likelihood"], help="default, or Flexer's likelihood")

    add = section("Output")
    add("-f", "--format", help="print with custom format")
    add("-p", "--path", action="store_true", help="print paths")
    add("--json", action="store_true", help="print one JSON object per track")
    add("-o", "--file", help="write an M3U playlist; - is standard output")
    add("--output", choices=["m3u", "extm3u"], help="the playlist's format: m3u or extm3u")
    add("-d", "--playlist-dir", metavar="PATH", help="the folder for -o")
    add("--relative-to", metavar="PATH", help="write paths relative to this folder")
    add("--prefix", help="put this before every path")
    add("--forward-slash", action="store_true", help="write forward slashes on Windows too")
    add("--urlencode", action="store_true", help="URL-encode the paths")
    add("--uri-format", metavar="TEMPLATE", help="write this, with $id, in place of each path")
    simplaylist.func = _run
    return simplaylist


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.commands.playlist_files import PlaylistFiles
    from beetsplug.timbre.service import playlist

    _check(options, arguments)
    overrides = {key: getattr(options, key) for key in (*_OVERRIDING, "output")}
    with open_service(lib, **overrides) as service:
        files, request = PlaylistFiles(service, options), _request(service, options)
        if options.prune is not None:
            old, ids = files.read(options.prune)
            found, places = playlist.prune(service, ids, request)
            _report_pruning(service, found, len(ids), options)
            return files.deliver(found.tracks, old.keeping(places))
        seeds = set(service.matching(arguments) if arguments else ())
        if options.seeds is not None:
            seeds.update(filter(None, files.read(options.seeds)[1]))
        found = playlist.build(service, sorted(seeds), request)
        _report(service, found, request, options)
        return files.deliver(found.tracks)


def _request(service: Service, options: Values) -> Request:
    from beetsplug.timbre.service.playlist import Request
    from mixcore.novelty.reject import DEFAULT_S

    settings, builds = service.settings, options.prune is None
    usual = DEFAULT_ALBUMS if options.album else settings.playlist_length
    count = options.number or (usual if builds and not options.time else math.inf)
    if options.variety and options.random_seed is None:
        options.random_seed = secrets.randbelow(1_000_000)
        note(f"To repeat this list, add --random-seed {options.random_seed}")
    only, unlike, destination = (
        None if query is None else service.matching(query)
        for query in (options.pool, options.unlike, options.to)
    )
    is_spaced = builds or options.artist_gap or options.album_gap  # A pruned list keeps its order.
    return Request(
        Length(count, 60 * (options.time or math.inf)),
        only,
        unlike,
        destination,
        walk=bool(options.walk),
        albums=bool(options.album),
        likelihood=options.distance == "likelihood",
        artist_gap=options.ensure_value("artist_gap", settings.artist_gap) if is_spaced else 0,
        album_gap=options.ensure_value("album_gap", settings.album_gap) if is_spaced else 0,
        tolerance=None if options.keep_outliers else options.ensure_value("tolerance", 1.0),
        ratio_s=options.ensure_value("s", DEFAULT_S) if options.rule else options.s,
        variety=options.random_seed,
    )


def _report(service: Service, found: Playlist, request: Request, options: Values) -> None:
    seeds = found.seeds
    more = f"; and {len(seeds) - _SEEDS_NAMED:,} more" if len(seeds) > _SEEDS_NAMED else ""
    note(f"{plural(len(seeds), 'seed')}: {'; '.join(_names(service, seeds[:_SEEDS_NAMED]))}{more}")
    if found.ends and not request.albums:
        note(f"From {' to '.join(_names(service, found.ends))}")
    if options.explain:
        _explain(service, found, albums=request.albums)
    if missing := sum(why is Refusal.MISSING for _, why in found.refused):
        note(f"Left out {plural(missing, 'track')} whose file is gone.")
    cause = "nothing else is in the pool"
    if found.outliers:
        cause = "nothing else fits; --keep-outliers would fill it"
    if not found.tracks:
        raise UserError(f"the list is empty: {cause.replace(' else', '')}")
    length = request.length
    size = minutes = f"{found.seconds / 60:.1f} of {length.seconds / 60:g} minutes"
    if length.count < math.inf:
        size = (
            f"{found.count} of {plural(int(length.count), 'album' if options.album else 'track')}"
        )
    if found.is_short:
        note(f"The list is short, {size}: {cause}.")
    elif found.misses_time:
        note(f"With whole albums, the list takes {minutes}.")
    if found.is_far:
        note("Nothing in the pool is close to the seeds; this is the nearest that it has.")


def _report_pruning(service: Service, found: Playlist, before: int, options: Values) -> None:
    if options.explain:
        _explain(service, found, albums=False)
    counts = Counter(why for _, why in found.refused)
    summary = ", ".join(f"{count:,} {_REFUSED[why]}" for why, count in counts.items())
    kept = f"Kept {len(found.tracks):,} of {plural(before, 'track')}"
    note(f"{kept}; left out {summary}." if counts else f"{kept}.")


def _explain(service: Service, found: Playlist, *, albums: bool) -> None:
    misfits = {
        id_: f"{Refusal.OUTLIER.value} (misfit {misfit:.2f})"
        for id_, misfit in found.outliers.items()
    }
    reasons = {id_: why.value for id_, why in found.refused}
    if albums:
        for id_, artist, album in service.store.read(misfits, "albumartist", "album", kind=Album):
            note(f"Left out {artist} - {album}: {misfits[id_]}.")
    else:
        reasons |= misfits
    for name, reason in zip(_names(service, reasons), reasons.values(), strict=False):
        note(f"Left out {name}: {reason}.")
    if not reasons and not misfits:
        note("Nothing was left out.")


def _names(service: Service, ids: Iterable[int]) -> list[str]:
    tracks = service.store.read(ids, "artist", "title", "path")
    return [f"{one.artist} - {one.title}" if one.title else os.fsdecode(one.path) for one in tracks]


def _check(options: Values, arguments: list[str]) -> None:
    for name, least in _LEAST.items():
        value = getattr(options, name)
        if value is not None and not least <= value < math.inf:
            raise UserError(f"{flag(name)} must be {least} or more")
    if options.time is not None and not 0 < options.time < math.inf:
        raise UserError("--time must be a number of minutes above 0")
    refuse_together(options, "prune", _NOT_WITH_PRUNE)
    refuse_together(options, "keep_outliers", _NOT_WITH_KEEP_OUTLIERS)
    if options.prune is not None and arguments:
        raise UserError("--prune takes a playlist file and no query")
    if options.prune is None and options.seeds is None and not arguments:
        raise UserError("name the seeds with a query or with --seeds FILE")
    if options.file == "-" and options.json:
        raise UserError("-o - does not go with --json")
