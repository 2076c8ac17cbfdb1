"""`beet similar`: the nearest tracks or albums to each match."""

import os
from optparse import Values

from beets.library import Album, Item, Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import open_service, print_formatted
from beetsplug.timbre.console import note, print_json
from beetsplug.timbre.store.database import Kind, Store
from beetsplug.timbre.store.matching import load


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
    from beetsplug.timbre.service.similar import Request, similar

    if not arguments:
        raise UserError('name some music with a query; "" matches all of it')
    if options.number < 1:
        raise UserError("-n must be 1 or more")
    kind, likelihood = Album if options.album else Item, options.distance == "likelihood"
    request = Request(arguments, kind, options.number, bool(options.other_artists), likelihood)
    with open_service(lib) as service:
        for batch in similar(service, request):
            if options.json:
                _print_records(service.store, batch, kind)
            else:
                _print_lists(service.store, batch, kind, options.ensure_value("format", ""))


def _print_records(store: Store, batch: dict[int, dict[int, float]], kind: Kind) -> None:
    paths = store.locations(set(batch).union(*batch.values()), kind)

    def record(id_: int) -> dict[str, object]:
        return {"id": id_, "path": os.fsdecode(paths.get(id_, b""))}

    for match, found in batch.items():
        neighbors = [{**record(id_), "distance": distance} for id_, distance in found.items()]
        print_json({**record(match), "neighbors": neighbors})


def _print_lists(store: Store, batch: dict[int, dict[int, float]], kind: Kind, form: str) -> None:
    loaded = {one.id: one for one in load(store, set(batch).union(*batch.values()), kind)}
    heading = "$albumartist - $album" if kind is Album else "$artist - $title"
    for match, found in batch.items():
        name = format(loaded[match], heading)
        note(f"Like {name}:" if found else f"There is nothing to compare with {name}.")
        for id_, distance in found.items():
            print_formatted(loaded[id_], form, distance)
