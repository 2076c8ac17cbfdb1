"""`beet timbre-map`: the library as a map of sound, in one HTML file."""

from optparse import Values
from pathlib import Path

from beets.library import Library
from beets.ui import Subcommand, UserError


def command() -> Subcommand:
    timbre_map = Subcommand("timbre-map", help="write a map of the library's sound as a web page")
    timbre_map.parser.usage = "%prog [QUERY] -o FILE"
    timbre_map.parser.add_option("-o", "--output", metavar="FILE", help="the HTML file to write")
    timbre_map.func = _run
    return timbre_map


def _run(lib: Library, options: Values, query: list[str]) -> None:
    if not options.output:
        raise UserError("name the file to write, as in `beet timbre-map -o map.html`")

    from beetsplug.timbre.library_map.drawing import write_map
    from beetsplug.timbre.storage import database_errors

    with database_errors():
        write_map(lib, query, Path(options.output).expanduser())
