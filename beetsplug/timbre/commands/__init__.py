"""One module per `beet` command: it parses, calls the service, and prints.

Every `beet` command imports these modules, so they import the service late.
"""

from beets.ui import Subcommand

from beetsplug.timbre.commands import (
    evaluate,
    genres,
    library_map,
    novel,
    serve,
    similar,
    simplaylist,
    simradio,
    timbre,
)


def all_commands() -> list[Subcommand]:
    modules = timbre, novel, similar, simplaylist, simradio, serve, genres, evaluate, library_map
    return [module.command() for module in modules]
