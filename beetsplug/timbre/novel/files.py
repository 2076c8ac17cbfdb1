"""Music that has not been imported, as `--files` names it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from beets.importer.tasks import albums_in_dir
from beets.library import Item, ReadError
from beets.ui import UserError
from beets.util import displayable_path, normpath
from mediafile import FileTypeError

from beetsplug.timbre.console import note, progress
from beetsplug.timbre.novel.scores import Arrivals
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.workers import analyse_files
from mixcore.model import TrackModel


@dataclass(frozen=True)
class Files:
    """One entry per file that could be analysed."""

    items: list[Item]
    homes: list[bytes]  # The album's folder, or the singleton's own path.
    arrivals: Arrivals


def read_files(arguments: Sequence[str], settings: Settings) -> Files:
    """Analyse the files, and say which fail. A folder is an album, and a file a singleton."""
    paths = [normpath(argument) for argument in arguments]
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (beets' paths are bytes)
            raise UserError(f"there is no such file or folder: {displayable_path(path)}")
    found = {item.path: (item, home) for path in paths for item, home in _tracks(path)}
    models = {}
    results = analyse_files(list(found), settings)
    for path, result in progress(results, "Analysing", total=len(found)):
        if isinstance(result, TrackModel):
            models[path] = result
        else:
            note(f"Cannot analyse {displayable_path(path)}: {result}")
    if not models:
        raise UserError("found no music to score")
    items = [item for path, (item, _) in found.items() if path in models]
    homes = [found[item.path][1] for item in items]
    numbers = {home: number for number, home in enumerate(homes)}
    albums = [numbers[home] for home in homes]
    return Files(items, homes, Arrivals.of([models[item.path] for item in items], items, albums))


def _tracks(path: bytes) -> Iterator[tuple[Item, bytes]]:
    in_folder = os.path.isdir(path)  # noqa: PTH112
    # The importer's own grouping, so the discs of a set are one album.
    for folders, files in albums_in_dir(path) if in_folder else [([path], [path])]:
        for file in files:
            if (item := _read(file, asked_for=not in_folder)) is not None:
                yield item, os.path.commonpath(folders)


def _read(path: bytes, *, asked_for: bool) -> Item | None:
    """The file's tags. Covers and the like are passed over in silence, unless asked for."""
    name = displayable_path(path)
    try:
        if os.path.isfile(path):  # noqa: PTH113 (reading a pipe would never end)
            return Item.from_path(path)
    except ReadError as error:
        if not isinstance(error.reason, FileTypeError):
            note(f"Cannot read {name}: {str(error.reason).removeprefix(f'{name}: ')}")
            return None
    if asked_for:
        note(f"Cannot read {name}: not a music file")
    return None
