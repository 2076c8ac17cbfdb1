"""`beet similar`: the nearest tracks, albums or artists to each match."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from optparse import Values
from typing import TYPE_CHECKING, Any

from beets import ui
from beets.library import Album, Item, Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import open_service, print_formatted, refuse_together
from beetsplug.timbre.console import note, one_line, print_json
from beetsplug.timbre.store.matching import load

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service
    from beetsplug.timbre.service.similar import Neighbors, Request

_USAGE = """%prog [options] QUERY
       %prog [options] --files PATH...

Examples:
  beet similar title:Teardrop
  beet similar --artists artist:Portishead
  beet similar -a --files ~/Downloads/album"""


def command() -> Subcommand:
    similar = Subcommand("similar", help="list the music that sounds most like each match")
    similar.parser.usage = _USAGE
    add = similar.parser.add_option
    add("-a", "--album", action="store_true", help="match albums, and list similar albums")
    add("--artists", action="store_true", help="list the artists who are like those that match")
    add("--files", action="store_true", help="take files and folders that are not imported")
    add(
        "-n", "-l", "--number", "--limit", type="int", metavar="N", default=10, help="how many (10)"
    )
    add("--other-artists", action="store_true", help="leave out the match's own artist")
    add("-f", "--format", help="print with custom format, which may use $distance and $match")
    add("-p", "--path", action="store_true", help="print paths")
    add("--json", action="store_true", help="print one JSON object per match")
    papers = similar.parser.add_option_group(
        "The paper's method", "Slower and less accurate. For comparing with Flexer's results."
    )
    papers.add_option("--distance", choices=["default", "likelihood"], help="default or likelihood")
    similar.func = _run
    return similar


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.service.similar import Request

    if not arguments:
        what = "files or folders" if options.files else 'a query; "" matches all of it'
        raise UserError(f"name some music with {what}")
    if options.number < 1:
        raise UserError("-n must be 1 or more")
    refuse_together(options, "artists", ["album", "files", "path", "distance"])
    refuse_together(options, "files", ["distance"])
    kind, likelihood = Album if options.album else Item, options.distance == "likelihood"
    request = Request(arguments, kind, options.number, bool(options.other_artists), likelihood)
    show = _show_artists if options.artists else _show_files if options.files else _show_matches
    with open_service(lib) as service:
        show(service, request, options)


def _show_matches(service: Service, request: Request, options: Values) -> None:
    from beetsplug.timbre.service.similar import similar

    store, kind = service.store, request.kind
    heading = "$albumartist - $album" if kind is Album else "$artist - $title"
    for number, batch in enumerate(similar(service, request)):
        if options.json:
            _print_records(service, batch, _records(service, batch, request), request)
        else:
            names = {one.id: format(one, heading) for one in load(store, batch, kind)}
            _print_lists(service, batch, names, options, several=bool(number) or len(batch) > 1)


def _show_files(service: Service, request: Request, options: Values) -> None:
    from beetsplug.timbre.service.files import read_files
    from beetsplug.timbre.service.similar import similar_to_arrivals

    service.index.space()  # An empty library shows before any file is analysed.
    folders, arrivals = read_files(service, request.query)
    paths = [item.path for item in folders]
    if request.kind is Album:
        by_label = dict(zip(arrivals.tags.album.tolist(), folders.values(), strict=True))
        paths = [by_label[label] for label in sorted(by_label)]
    names = dict(enumerate(map(os.fsdecode, paths)))
    found = similar_to_arrivals(service, arrivals, request)
    found = {number: found[number] for number in sorted(names, key=names.__getitem__)}
    if options.json:
        records = {number: {"id": None, "path": name} for number, name in names.items()}
        _print_records(service, found, records, request)
    else:
        _print_lists(service, found, names, options, several=len(found) > 1)


def _show_artists(service: Service, request: Request, options: Values) -> None:
    from beetsplug.timbre.service.similar import similar_artists
    from mixcore.tags import lead_artist

    if not (artists := similar_artists(service, service.matching(request.query), request.count)):
        raise UserError("no track that matches the query names its artist")
    found = {own.tracks[0]: {a.tracks[0]: a.distance for a in near} for own, near in artists}
    stored = service.store.read(set(found).union(*found.values()), "artist", "artists")
    names = {one.id: lead_artist(one.artist, one.artists) for one in stored}
    found = {id_: found[id_] for id_ in sorted(found, key=names.__getitem__)}
    if not options.json:
        return _print_lists(service, found, names, options, several=len(found) > 1)
    for match, near in found.items():
        neighbors = [{"artist": names[id_], "distance": away} for id_, away in near.items()]
        print_json({"artist": names[match], "neighbors": neighbors})
    return None


def _records(service: Service, ids: Iterable[int], request: Request) -> dict[int, dict[str, Any]]:
    paths = service.store.locations(ids := set(ids), request.kind)
    return {id_: {"id": id_, "path": os.fsdecode(paths.get(id_, b""))} for id_ in ids}


def _print_records(
    service: Service, batch: Neighbors, matches: Mapping[int, dict[str, Any]], request: Request
) -> None:
    records = _records(service, set().union(*batch.values()), request)
    for match, found in batch.items():
        neighbors = [{**records[id_], "distance": distance} for id_, distance in found.items()]
        print_json({**matches[match], "neighbors": neighbors})


def _print_lists(
    service: Service, batch: Neighbors, names: Mapping[int, str], options: Values, *, several: bool
) -> None:
    kind = Album if options.album else Item
    loaded = {one.id: one for one in load(service.store, set().union(*batch.values()), kind)}
    template = "$path" if options.path else options.format
    # Headings go to stderr, so in a pipe each line has to say whose neighbour it is.
    names_each_line = several and not template and not sys.stdout.isatty()
    for match, found in batch.items():
        if not found:
            note(f"There is nothing to compare with {names[match]}.")
        elif not names_each_line:
            note(f"Like {names[match]}:")
        for id_, distance in found.items():
            one = loaded[id_]
            one["match"] = names[match]
            if options.artists:
                one.artist = names[id_]
            usual = "$artist" if options.artists else ""
            if names_each_line:
                ui.print_(one_line(f"{names[match]} -> {format(one, usual)}"))
            else:
                print_formatted(one, template or usual, distance)
