"""`beet timbre`: model the tracks that lack a current model."""

from optparse import Values

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import settings
from beetsplug.timbre.console import note


def command() -> Subcommand:
    timbre = Subcommand("timbre", help="model and score the tracks that lack a current model")
    timbre.parser.usage = "%prog [options] [QUERY]"
    add = timbre.parser.add_option
    add("-f", "--force", action="store_true", help="analyse again, whatever is stored")
    add("-p", "--pretend", action="store_true", help="list the tracks and change nothing")
    add("-t", "--threads", type="int", metavar="N", help="worker processes (0: all cores)")
    add("-s", "--status", action="store_true", help="count the tracks and list the failures")
    add("--forget", action="store_true", help="remove the plugin's fields, after asking")
    add("-y", "--yes", action="store_true", help="with --forget: do not ask")
    timbre.func = _run
    return timbre


def _run(lib: Library, options: Values, query: list[str]) -> None:
    modes = [f"--{mode}" for mode in ("force", "status", "forget") if getattr(options, mode)]
    if len(modes) > 1:
        raise UserError(f"{' and '.join(modes)} cannot be combined")
    if options.threads is not None and not 0 <= options.threads <= settings.MAX_THREADS:
        raise UserError(f"--threads must be from 0 (all cores) to {settings.MAX_THREADS}")
    chosen = settings.load(threads=options.threads)

    from beetsplug.timbre.modelling import forget, model, status
    from beetsplug.timbre.selection import matching_ids
    from beetsplug.timbre.storage import database_errors

    with database_errors():
        ids = matching_ids(lib, query)
        if not ids:
            note("no track matches the query" if query else "the library is empty")
        elif options.status:
            status.report(lib, ids)
        elif options.forget:
            forget.forget(lib, ids, pretend=options.pretend, ask=not options.yes)
        else:
            model.model_tracks(lib, ids, chosen, force=options.force, pretend=options.pretend)
