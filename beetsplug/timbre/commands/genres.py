"""`beet timbre-genres`: genres for music that has none, or a wrong one."""

from __future__ import annotations

import os
from optparse import Values
from typing import TYPE_CHECKING

from beets import ui
from beets.library import Album, Item, Library
from beets.ui import Subcommand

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
    from beetsplug.timbre.service.genres import Suggestion


def command() -> Subcommand:
    genres = Subcommand("timbre-genres", help="suggest genres by sound, or find wrong ones")
    genres.parser.usage = "%prog [options] [QUERY]"
    add_examples(
        genres,
        ("beet timbre-genres -a --apply", "Give a genre to the albums that have none."),
        ("beet timbre-genres --mismatched genres:Jazz", "List the jazz that is something else."),
    )
    add_format_options(genres)
    add = genres.parser.add_option
    add("--mismatched", action="store_true", help="list genres that the sound contradicts")
    add("--json", action="store_true", help="print one JSON object per line")
    add("--apply", action="store_true", help="set the genres, after asking")
    add = genres.parser.add_option_group("With --apply, as in `beet modify`").add_option
    add("-y", "--yes", action="store_true", help="do not ask")
    add("-w", "--write", action="store_true", help="write the genres to the files' tags")
    add("-W", "--nowrite", action="store_false", dest="write", help="do not write tags")
    add("-m", "--move", action="store_true", help="move files in the library directory")
    add("-M", "--nomove", action="store_false", dest="move", help="do not move files")
    genres.func = _run
    return genres


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    from beetsplug.timbre.service.genres import Request, suggest

    refuse_together(options, "apply", ["json", "format"])
    kind, noun = (Album, "album") if options.album else (Item, "track")
    with open_service(lib) as service:
        found = suggest(service, Request(arguments, kind, bool(options.mismatched)))
        offered = [one for one in found if one.genre]
        if options.json:
            return _print_records(service, found, kind)
        lines = _lines(service, offered, kind, options.format)
        for line in lines.values():
            ui.print_(line)
        if len(offered) < len(found):
            note(f"None of your genres is sure to fit {plural(len(found) - len(offered), noun)}.")
        elif not found and options.mismatched:
            note("The sound contradicts no genre.")
        elif not found:
            note(f"Every {noun} {'that matches ' if arguments else ''}has a genre.")
        if options.apply and lines:
            count = _apply(service, [one for one in offered if one.id in lines], lines, options)
            note(f"Set the genre of {plural(count, noun)}.")
    return None


def _lines(
    service: Service, offered: list[Suggestion], kind: Kind, template: str | None
) -> dict[int, str]:
    by_id, lines = {one.id: one for one in offered}, {}
    for music in load(service.store, by_id, kind):
        one = by_id[music.id]
        change = f"{'; '.join(one.tagged)} -> {one.genre}" if one.tagged else one.genre
        usual = f"{_rounded(one):.2f}  {name_of(music)}  [{change}]"
        lines[one.id] = format(music, template) if template else one_line(usual)
    return lines


def _print_records(service: Service, found: list[Suggestion], kind: Kind) -> None:
    paths = service.store.locations([one.id for one in found], kind)
    for one in found:
        place = {"id": one.id, "path": os.fsdecode(paths.get(one.id, b""))}
        print_json(place | {"genre": one.genre, "confidence": _rounded(one), "tagged": one.tagged})


def _rounded(suggestion: Suggestion) -> float:
    """A guess is never certain."""
    return min(round(suggestion.confidence, 2), 0.99)


def _apply(
    service: Service, chosen: list[Suggestion], lines: dict[int, str], options: Values
) -> int:
    from beetsplug.timbre.service.genres import apply

    write, move = ui.should_write(options.write), ui.should_move(options.move)
    if not options.yes:
        steps = ["Really modify"] + ["move"] * move + ["write tags"] * write
        question = " and ".join(filter(None, [", ".join(steps[:-1]), steps[-1]]))
        chosen = list(
            ui.input_select_objects(question, chosen, lambda one: ui.print_(lines[one.id]))
        )
    return apply(service, chosen, Album if options.album else Item, write=write, move=move)
