"""`beet timbre-map`: the library as a map of sound, in one HTML file."""

from optparse import Values
from pathlib import Path

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import add_examples, check_output, open_service, write_output
from beetsplug.timbre.console import note
from beetsplug.timbre.reporting import plural


def command() -> Subcommand:
    timbre_map = Subcommand("timbre-map", help="write a map of the library's sound as a web page")
    timbre_map.parser.usage = "%prog [QUERY] -o FILE"
    timbre_map.parser.add_option("-o", "--output", metavar="FILE", help="the HTML file to write")
    add_examples(
        timbre_map,
        ("beet timbre-map -o map.html", "map the whole library; open the file in a browser"),
        ("beet timbre-map year:1970..1979 -o seventies.html", "map only what a query matches"),
    )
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
        contents = library_map(service, query)
    write_output(file, render(contents, " ".join(query)).encode())
    note(f"Wrote a map of {plural(len(contents['tracks']['id']), 'track')} to {file}")
