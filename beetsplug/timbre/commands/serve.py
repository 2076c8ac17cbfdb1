"""`beet timbre-serve`: similar music by sound for a Subsonic server's apps."""

from dataclasses import replace
from optparse import Values

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import settings
from beetsplug.timbre.commands.common import add_examples, open_service
from beetsplug.timbre.console import note


def command() -> Subcommand:
    serve = Subcommand("timbre-serve", help="give a Subsonic server Instant Mix and artist radio")
    serve.parser.add_option("--port", type="int", help="listen here, not on timbre.serve.port")
    add_examples(
        serve,
        ("beet timbre-serve", "stand in front of the server that timbre.serve.upstream names"),
        ("beet timbre-serve --port 8400", "the same, on another port"),
    )
    serve.func = _run
    return serve


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.server import serve

    if arguments:
        raise UserError("timbre-serve takes no query; the setting timbre.exclude keeps music out")
    chosen = settings.value_of("serve")
    if options.port is not None:
        if not 0 <= options.port <= settings.MAX_PORT:
            raise UserError(f"--port must be from 0 to {settings.MAX_PORT}")
        chosen = replace(chosen, port=options.port)
    with open_service(lib, long_running=True, serve=chosen) as service:
        serve(service, note)
