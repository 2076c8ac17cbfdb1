"""`beet similar`: the nearest tracks or albums to each match."""

from optparse import Values

from beets.library import Library
from beets.ui import Subcommand, UserError


def command() -> Subcommand:
    similar = Subcommand("similar", help="list the music that sounds most like each match")
    similar.parser.usage = "%prog [options] QUERY"
    similar.parser.add_all_common_options()
    add = similar.parser.add_option
    add("-n", "-l", "--number", "--limit", type="int", default=10, help="how many (default 10)")
    add("--other-artists", action="store_true", help="leave out the match's own artist")
    add("--distance", choices=["default", "likelihood"], help="default, or Flexer's likelihood")
    add("--json", action="store_true", help="print one JSON object per match")
    similar.func = _run
    return similar


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.playlists.similar import list_similar

    if not arguments:
        raise UserError('name some music with a query; "" matches all of it')
    if options.number < 1:
        raise UserError("-n must be 1 or more")
    list_similar(lib, arguments, options)
