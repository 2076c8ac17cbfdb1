"""`beet novel`: what stands outside the user's genres."""

import math
from optparse import Values

from beets import ui
from beets.library import Album, Item, Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import settings

_ACTIONS = "accept", "unaccept", "rescan"
_LISTING_ONLY = "files", "against", "rule", "distance", "limit", "json"


def command() -> Subcommand:
    novel = Subcommand("novel", help="list music that stands outside your genres")
    novel.parser.usage = "%prog [options] [QUERY]\n       %prog [options] --files PATH..."
    novel.parser.add_all_common_options()
    add = novel.parser.add_option
    add("--all", action="store_true", help="take all that matches, not only what stands outside")
    add("-l", "--limit", type="int", metavar="N", help="list only the N most novel")
    add("--json", action="store_true", help="print one JSON object per line")
    add("--accept", action="store_true", help="take flagged music out of the inbox, for good")
    add("--unaccept", action="store_true", help="put accepted music back in the inbox")
    add("-y", "--yes", action="store_true", help="do not ask before accepting without a query")
    add("-m", "--move", action="store_true", help="move files on accepting, as `modify` does")
    add("-M", "--nomove", action="store_false", dest="move", help="do not move files")
    add("--rescan", action="store_true", help="refresh the stored scores")
    add("--files", action="store_true", help="score files and folders that are not imported")
    add("--against", metavar="QUERY", help="compare with this music, not the whole library")
    add("--rule", choices=["ratio", "knn"], help="judge by one of Flexer's rules: ratio or knn")
    add("-s", type="float", help="deviations above the mean for --rule ratio (default 2)")
    add("-k", type="int", help="neighbours that must agree for --rule knn (default 2)")
    add("--distance", choices=["default", "likelihood"], help="default, or Flexer's likelihood")
    novel.func = _run
    return novel


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.storage import database_errors
    from mixcore.errors import TooFewTracksError

    _settle_rule(options)
    _check(options, arguments)
    try:
        with database_errors():
            _dispatch(lib, options, arguments)
    except TooFewTracksError as error:
        raise UserError(str(error)) from None


def _dispatch(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.novel.judges import relearn, rescan
    from beetsplug.timbre.novel.listing import Listing
    from beetsplug.timbre.novel.review import review

    kind = Album if options.album else Item
    listing = Listing(lib, options, settings.load())
    if options.accept or options.unaccept:
        review(
            lib,
            arguments,
            kind,
            accept=bool(options.accept),
            unflagged_too=bool(options.all and options.accept),
            ask=not (options.yes or any(map(str.strip, arguments))),
            move=ui.should_move(options.move),
        )
        relearn(lib, listing.settings)
    elif options.rescan:
        rescan(lib, arguments, kind, listing.settings)
    elif options.files:
        listing.files(arguments)
    elif options.rule or options.against is not None:
        listing.afresh(arguments)
    else:
        listing.stored(arguments)


def _settle_rule(options: Values) -> None:
    """Each of -s, -k and the likelihood distance implies a rule of the paper."""
    from mixcore.novelty.reject import DEFAULT_K, DEFAULT_S

    for name, rule in ("s", "ratio"), ("k", "knn"):
        if getattr(options, name) is not None:
            if options.rule not in (None, rule):
                raise UserError(f"-{name} goes with --rule {rule}")
            options.rule = rule
    if options.distance == "likelihood":
        options.rule = options.rule or "ratio"
    if not math.isfinite(options.ensure_value("s", DEFAULT_S)):
        raise UserError("-s must be a number")
    if not 1 <= options.ensure_value("k", DEFAULT_K) <= 100:
        raise UserError("-k must be from 1 to 100")


def _check(options: Values, arguments: list[str]) -> None:
    given = [name for name in _ACTIONS + _LISTING_ONLY if getattr(options, name) is not None]
    if len(given) > 1 and given[0] in _ACTIONS:
        raise UserError(f"--{given[0]} does not go with --{given[1]}")
    if options.limit is not None and options.limit < 1:
        raise UserError("--limit must be 1 or more")
    if options.files and not arguments:
        raise UserError("--files needs at least one file or folder")
    if options.accept and options.all and not any(map(str.strip, arguments)):
        raise UserError("--accept --all needs a query; --accept alone takes the whole inbox")
