"""`beet simplaylist`: a playlist of music like the seeds, without outliers."""

import math
from collections.abc import Callable
from optparse import Values

from beets.library import Library
from beets.ui import Subcommand, UserError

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
    from beetsplug.timbre.playlists.building import build
    from beetsplug.timbre.playlists.pruning import prune
    from beetsplug.timbre.playlists.request import Request

    _check(options, arguments)
    request = Request(lib, options)
    if options.prune is None:
        build(request, arguments)
    else:
        prune(request)


def _check(options: Values, arguments: list[str]) -> None:
    for name, least in _LEAST.items():
        value = getattr(options, name)
        if value is not None and not least <= value < math.inf:
            raise UserError(f"{_flag(name)} must be {least} or more")
    if options.time is not None and not 0 < options.time < math.inf:
        raise UserError("--time must be a number of minutes above 0")
    for name, others in ("prune", _NOT_WITH_PRUNE), ("keep_outliers", _NOT_WITH_KEEP_OUTLIERS):
        for other in others:
            if getattr(options, name) is not None and getattr(options, other) is not None:
                raise UserError(f"{_flag(name)} does not go with {_flag(other)}")
    if options.prune is not None and arguments:
        raise UserError("--prune takes a playlist file and no query")
    if options.prune is None and options.seeds is None and not arguments:
        raise UserError("name the seeds with a query or with --seeds FILE")
    if options.file == "-" and options.json:
        raise UserError("-o - does not go with --json")


def _flag(name: str) -> str:
    return {"number": "-n", "s": "-s"}.get(name, f"--{name.replace('_', '-')}")
