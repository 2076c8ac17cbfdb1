"""`beet timbre-map`: the library as a map of sound, in one HTML file."""

from optparse import Values
from pathlib import Path

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import check_output, open_service, write_output
from beetsplug.timbre.console import note
from beetsplug.timbre.reporting import plural


def command() -> Subcommand:
    timbre_map = Subcommand("timbre-map", help="write a map of the library's sound as a web page")
    timbre_map.parser.usage = "%prog [QUERY] -o FILE"
    timbre_map.parser.add_option("-o", "--output", metavar="FILE", help="the HTML file to write")
    timbre_map.func = _run
    return timbre_map


def _run(lib: Library, options: Values, query: list[str]) -> None:
    if not options.output:
        raise UserError("name the file to write, as in `beet timbre-map -o map.html`")

    from beetsplug.timbre.library_map import render
    from beetsplug.timbre.service.library_map import library_map

    file = Path(options.output).expanduser()
    check_output(file, "an HTML file", [".html", ".htm"])
    with open_service(lib) as service:
        tracks = library_map(service, query)
    write_output(file, render(tracks, " ".join(query)).encode())
    note(f"Wrote a map of {plural(len(tracks['id']), 'track')} to {file}")
