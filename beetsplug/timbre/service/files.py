"""Music that has not been imported, as `--files` names it."""

import os
from collections.abc import Iterator, Sequence

from beets.importer.tasks import albums_in_dir
from beets.library import Item, ReadError
from beets.ui import UserError
from beets.util import displayable_path, normpath, syspath
from mediafile import FileTypeError

from beetsplug.timbre.service import Service
from beetsplug.timbre.service.analysis import find_weights
from beetsplug.timbre.service.judge import Arrivals
from beetsplug.timbre.workers import Workers
from mixcore.worker import Failed, Job


def read_files(service: Service, names: Sequence[str]) -> tuple[dict[Item, bytes], Arrivals]:
    """The files that can be analysed, each with its album's folder or its own path.

    A folder is searched for albums, and a file is a singleton.
    """
    paths = list(map(normpath, names))
    if missing := next((path for path in paths if not os.access(path, os.F_OK)), None):
        raise UserError(f"there is no such file or folder: {displayable_path(missing)}")
    found = {item.path: (item, folder) for path in paths for item, folder in _walk(service, path)}
    folders, described = dict(found.values()), {}
    weights = find_weights(service)
    jobs = {item: Job(syspath(item.path), service.settings.seconds, weights) for item in folders}
    with Workers(service.settings) as workers:
        for item, outcome in service.reporter.progress(workers.map(jobs), "Analysing", len(jobs)):
            if isinstance(outcome, Failed):
                name = displayable_path(item.path)
                service.reporter.warn(f"Cannot analyse {name}: {outcome.reason}")
            else:
                described[item] = outcome.description
    if not described:
        raise UserError("found no music to score")
    folders = {item: folders[item] for item in described}
    numbers = {folder: number for number, folder in enumerate(folders.values())}
    return folders, Arrivals.of(described, [numbers[folder] for folder in folders.values()])


def _walk(service: Service, path: bytes) -> Iterator[tuple[Item, bytes]]:
    in_folder = os.path.isdir(path)  # noqa: PTH112 (beets' paths are bytes)
    # The importer's own grouping, so the discs of a set are one album.
    for folders, files in albums_in_dir(path) if in_folder else [([path], [path])]:
        for file in files:
            name, cause = displayable_path(file), None if in_folder else "not a music file"
            try:
                if os.path.isfile(file):  # noqa: PTH113 (reading a pipe would never end)
                    yield Item.from_path(file), os.path.commonpath(folders)
                    continue
            except ReadError as error:
                if not isinstance(error.reason, FileTypeError):  # Covers are no trouble.
                    cause = str(error.reason).removeprefix(f"{name}: ")
            if cause:
                service.reporter.warn(f"Cannot read {name}: {cause}")
