"""Prints a playlist in beets' formats or as JSON, or writes it as M3U."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from beets import ui
from beets.library import Album, Item
from beets.ui import UserError

from beetsplug.timbre import m3u, selection
from beetsplug.timbre.atomic import replace_file
from beetsplug.timbre.console import note, plural, print_json
from beetsplug.timbre.playlists.reading import Source
from beetsplug.timbre.playlists.request import Request


@dataclass(frozen=True)
class Line:
    """A pruned list's lines have their `entry`, and no id if they are not in the library."""

    id: int | None
    distance: float | None
    entry: m3u.Entry | None = None


def deliver(request: Request, lines: list[Line], source: Source | None = None) -> None:
    """Print or write the list. With a file to write, it is printed only if a format is given."""
    options = request.options
    ids = [line.id for line in lines if line.id]
    items = {item.id: item for item in selection.load(request.lib, ids, Item)}
    prints = options.json or options.path or options.format
    if options.file == "-" or (options.output and not options.file and not prints):
        _write_bytes(_render(request, lines, items, source, Path.cwd()))
        return
    if options.file is not None:
        file = request.playlist_path(options.file)
        _check_replaceable(file, lines)
        data = _render(request, lines, items, source, file.absolute().parent)
        replace_file(file, data, "the playlist")
        note(f"Wrote {plural(len(lines), 'track')} to {file}")
    if prints or options.file is None:
        for line in lines:
            _print_line(request, line, items.get(line.id))


def print_formatted(one: Item | Album, template: str, distance: float | None) -> None:
    """Print in a beets format, which may use $distance. No tag can add a line."""
    one["distance"] = "" if distance is None else f"{distance:.4f}"
    text = format(one, template)
    ui.print_(text if "\n" in template else " ".join(text.splitlines()))


def _print_line(request: Request, line: Line, item: Item | None) -> None:
    options = request.options
    path = line.entry.location if line.entry and not item else os.fsdecode(item.path)  # type: ignore[union-attr]
    if options.json:
        distance = None if line.distance is None else round(line.distance, 7)
        print_json({"id": line.id, "path": path, "distance": distance})
    elif item is None:
        _write_bytes(m3u.render([m3u.Entry(path)], extended=False))
    elif options.path:
        _write_bytes(
            m3u.render([m3u.Entry(m3u.Style().location(item["id"], path))], extended=False)
        )
    else:
        print_formatted(item, options.format or "", line.distance)


def _render(
    request: Request, lines: list[Line], items: dict, source: Source | None, folder: Path
) -> bytes:
    extended = request.setting("output") == "extm3u"
    if source and not request.options.output:
        extended |= any(entry.comments for entry in source.entries)
    entries = []
    for line in lines:
        if item := items.get(line.id):
            entries.append(_entry(item, line.entry, request.style, folder))
        elif line.entry and source:
            entries.append(_stranger(line.entry, source.file.absolute().parent, folder))
    return m3u.render(entries, extended=extended)


def _entry(item: Item, old: m3u.Entry | None, style: m3u.Style, folder: Path) -> m3u.Entry:
    """A pruned list keeps its comments, and its lines too where they still lead to the file."""
    path = os.fsdecode(item.path)
    location = style.location(item["id"], path)
    if old and style == m3u.Style() and os.path.normpath(folder / old.location) == path:
        location = old.location
    name = " - ".join(filter(None, [item.artist, item.title])) or Path(path).stem
    return m3u.Entry(location, (old and old.comments) or (m3u.info_line(item.length, name),))


def _stranger(entry: m3u.Entry, old_folder: Path, folder: Path) -> m3u.Entry:
    """An entry from outside the library, which must still lead to its file from the new folder."""
    moved = old_folder / entry.location
    if old_folder != folder and os.path.exists(moved):  # noqa: PTH110
        return replace(entry, location=m3u.Style().location(0, os.path.normpath(moved)))
    return entry


def _check_replaceable(file: Path, lines: list[Line]) -> None:
    if not lines:
        raise UserError(f"no track is left, so {file} was not written")
    if os.path.isfile(file) and file.suffix.lower() not in (".m3u", ".m3u8"):  # noqa: PTH113
        try:
            m3u.read(file)
        except UserError:
            raise UserError(f"{file} exists and is not a playlist; choose another name") from None


def _write_bytes(data: bytes) -> None:
    """beets' own printing would replace the bytes of a file name that are not text."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
