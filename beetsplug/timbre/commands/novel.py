"""`beet novel`: what stands outside the user's genres."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from optparse import Values
from typing import TYPE_CHECKING, Any

from beets import ui
from beets.library import Album, Item, Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import fields
from beetsplug.timbre.commands.common import (
    add_examples,
    add_format_options,
    open_service,
    refuse_together,
)
from beetsplug.timbre.console import name_of, note, one_line, print_json
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.store.database import Kind
from beetsplug.timbre.store.matching import load

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service
    from beetsplug.timbre.service.judge import Method
    from beetsplug.timbre.service.novelty import Finding, Request

_ACTIONS = "accept", "unaccept", "rescan"
_LISTING_ONLY = "files", "against", "rule", "distance", "limit", "json"
_JSON_KEYS = "novelty", "outside", "score", "flagged", "genre", "fits", "reason"


def command() -> Subcommand:
    novel = Subcommand("novel", help="list music that stands outside your genres")
    novel.parser.usage = "%prog [options] [QUERY]\n       %prog [options] --files PATH..."
    add_format_options(novel)
    add = novel.parser.add_option
    add("--all", action="store_true", help="take all that matches, not only what stands outside")
    add("-l", "--limit", type="int", metavar="N", help="list only the N most novel")
    add("--json", action="store_true", help="print one JSON object per line")
    add("--accept", action="store_true", help="take flagged music out of the inbox, for good")
    add("--fitting", action="store_true", help="with --accept: only what has become familiar")
    add("--unaccept", action="store_true", help="put accepted music back in the inbox")
    add("-y", "--yes", action="store_true", help="do not ask before accepting without a query")
    add("-m", "--move", action="store_true", help="move files on accepting, as `modify` does")
    add("-M", "--nomove", action="store_false", dest="move", help="do not move files")
    add("--rescan", action="store_true", help="refresh the stored scores")
    add("--files", action="store_true", help="score files and folders that are not imported")
    add("--against", metavar="QUERY", help="compare with this music, not the whole library")

    add = novel.parser.add_option_group(
        "The papers' methods",
        "For repeating Flexer's experiments. The default method catches far more foreign music.",
    ).add_option
    add("--rule", choices=["ratio", "knn"], help="judge by one of Flexer's rules: ratio or knn")
    add("-s", type="float", help="deviations above the mean for --rule ratio (default 2)")
    add("-k", type="int", help="neighbours that must agree for --rule knn (default 2)")
    add("--distance", choices=["default", "likelihood"], help="default, or Flexer's likelihood")
    add_examples(
        novel,
        ("beet novel -a", "list the albums in the inbox, with the reasons"),
        ("beet novel --accept album:Gymnopédies", "keep an album, and count it as your taste"),
        ("beet novel -a --files ~/Downloads/new", "judge a folder before importing it"),
    )
    novel.func = _run
    return novel


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.service import novelty

    kind = Album if options.album else Item
    request = novelty.Request(kind, _method(options), bool(options.all), options.limit)
    _check(options, arguments)
    with open_service(lib) as service:
        if options.accept or options.unaccept:
            _review(service, arguments, kind, options)
        elif options.rescan:
            ids = service.matching(arguments, kind) if arguments else None
            note(f"Scored {plural(novelty.rescan(service, ids, kind), 'track')}.")
        elif options.files:
            _list_files(service, arguments, request, options)
        else:
            _list_library(service, arguments, request, options)


def _list_library(service: Service, query: list[str], request: Request, options: Values) -> None:
    from beetsplug.timbre.service import novelty

    kind, is_fresh = request.kind, options.rule or options.against is not None
    ids, noun = service.matching(query, kind), novelty.noun(kind)
    if not is_fresh and not options.all:
        ids = _in_inbox(service, ids, kind, queried=bool(query))
    elif not ids:
        note(f"No {noun} matches the query." if query else f"The library has no {noun}s.")
    if not ids:
        return
    findings = (novelty.afresh if is_fresh else novelty.stored)(service, ids, request)
    by_id = {finding.id: finding for finding in findings}
    if options.json:
        _print_records(findings, service.store.locations(by_id, kind), in_library=True)
    else:
        _print_lines(((by_id[one.id], one) for one in load(service.store, by_id, kind)), options)
    judged = (one for one in findings if one.flagged and one.score is not None)
    if not is_fresh and (count := sum(not one.album_outside for one in judged)):
        familiar = f"{plural(count, noun)} of the inbox would not be flagged today"
        note(f"{familiar}; `beet novel --accept --fitting` accepts them.")


def _in_inbox(service: Service, ids: list[int], kind: Kind, *, queried: bool) -> list[int]:
    flags = service.store.flags(kind)
    ids = [id_ for id_ in ids if flags.get(id_)]
    singletons = kind is Album and not queried and service.matching("novel:true singleton:true")
    if singletons:
        note(f"The inbox has {plural(len(singletons), 'singleton')}, which -a leaves out.")
    elif not any(flags.values()) and not service.matching("novel:true"):
        note("The inbox is empty; `beet novel --all` ranks the whole library by novelty.")
    elif not ids:
        note("Nothing in the inbox matches; add --all to see the scores of all that does.")
    return ids


def _list_files(service: Service, names: list[str], request: Request, options: Values) -> None:
    from beetsplug.timbre.service import files, novelty

    judge = novelty.choose_judge(service, request.method, wanted=())
    folders, arrivals = files.read_files(service, names)
    findings, items = novelty.of_arrivals(service, judge, arrivals, request), list(folders)
    if options.album:  # An Album needs a database, so its first track stands in for it.
        for item in items:
            item.path = folders[item]
    if options.json:
        _print_records(findings, {one.id: items[one.id].path for one in findings}, in_library=False)
    else:
        _print_lines(((finding, items[finding.id]) for finding in findings), options)


def _print_lines(findings: Iterable[tuple[Finding, Any]], options: Values) -> None:
    for finding, music in findings:
        if finding.novelty is not None:
            # In memory only, so that a format shows the novelty that the line is ranked by.
            music[fields.NOVELTY_OF[Album if options.album else Item]] = finding.novelty
        if options.format:
            ui.print_(format(music, options.format))
            continue
        novelty = "   ?" if finding.novelty is None else f"{finding.novelty:.2f}"
        name = format(music, "$path") if options.files else name_of(music)
        ui.print_(one_line(f"{novelty}  {name}  [{finding.reason}]"))


def _print_records(findings: list[Finding], paths: Mapping[int, bytes], in_library: bool) -> None:
    for one in findings:
        place = {"id": one.id if in_library else None, "path": os.fsdecode(paths.get(one.id, b""))}
        nearest = [{"id": id_, "name": name} for id_, name in one.nearest]
        print_json(place | {key: getattr(one, key) for key in _JSON_KEYS} | {"nearest": nearest})


def _review(service: Service, query: list[str], kind: Kind, options: Values) -> None:
    from beetsplug.timbre.service import inbox, novelty

    accept, ids = bool(options.accept), service.matching(query, kind)
    if query and not ids:
        raise UserError("nothing matches the query")
    if options.fitting:
        flags = service.store.flags(kind)
        flagged = [id_ for id_ in ids if flags.get(id_)]
        if not (ids := flagged and novelty.fitting(service, flagged, kind)):
            return note("Nothing in the inbox has become familiar.")
    unflagged_too = accept and bool(options.all)
    found = inbox.to_review(service, ids, kind, flagged=accept, unflagged_too=unflagged_too)
    if not found.tracks:
        return note(_nothing_to_review(bool(query), accept, unflagged_too))
    for one in *load(service.store, found.albums, Album), *load(service.store, found.singletons):
        ui.print_(one_line(name_of(one)))
    counts = {"album": len(found.albums), "singleton": len(found.singletons)}
    what = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    question = f"Accept {what}" if accept else f"Put {what} back in the inbox"
    if options.yes or any(map(str.strip, query)) or ui.input_yn(f"{question} (y/n)?", require=True):
        inbox.set_flags(service, found, flagged=not accept, move=ui.should_move(options.move))
        note(f"Accepted {what}; --unaccept undoes that." if accept else f"{question}.")
    return None


def _nothing_to_review(queried: bool, accept: bool, unflagged_too: bool) -> str:
    if unflagged_too:
        return "All that matches has been accepted already."
    if not accept:
        return f"Nothing {'that matches ' if queried else ''}has been accepted."
    if queried:
        return "Nothing that matches is in the inbox; add --all to accept it anyway."
    return "The inbox is empty."


def _method(options: Values) -> Method:
    """Each of -s, -k and the likelihood distance implies a rule of the paper."""
    from beetsplug.timbre.service.judge import Method

    for name, rule in ("s", "ratio"), ("k", "knn"):
        if getattr(options, name) is not None:
            if options.rule not in (None, rule):
                raise UserError(f"-{name} goes with --rule {rule}")
            options.rule = rule
    if likelihood := options.distance == "likelihood":
        options.rule = options.rule or "ratio"
    if not math.isfinite(options.ensure_value("s", Method.s)):
        raise UserError("-s must be a number")
    if not 1 <= options.ensure_value("k", Method.k) <= 100:
        raise UserError("-k must be from 1 to 100")
    return Method(options.against, options.rule, options.s, options.k, likelihood)


def _check(options: Values, arguments: list[str]) -> None:
    for action in _ACTIONS:
        refuse_together(options, action, _ACTIONS + _LISTING_ONLY)
    if options.fitting and not options.accept:
        raise UserError("--fitting goes with --accept")
    refuse_together(options, "fitting", ["all"])
    if options.limit is not None and options.limit < 1:
        raise UserError("--limit must be 1 or more")
    if options.files and not arguments:
        raise UserError("--files needs at least one file or folder")
    if options.accept and options.all and not any(map(str.strip, arguments)):
        raise UserError("--accept --all needs a query; --accept alone takes the whole inbox")
