"""From a query to the map's file."""

import os
from pathlib import Path

import numpy as np
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre import settings, verdicts
from beetsplug.timbre.atomic import replace_file
from beetsplug.timbre.console import note, plural, progress
from beetsplug.timbre.index import open_index
from beetsplug.timbre.library_map.page import render
from beetsplug.timbre.library_map.table import describe
from beetsplug.timbre.selection import matching_ids
from mixcore import layout

# Beyond this, the page is too heavy for a browser.
MAX_TRACKS = 150_000
NEIGHBORS = 8


def write_map(lib: Library, query: list[str], file: Path) -> None:
    _check_destination(file)
    ids = matching_ids(lib, query)
    if len(ids) > MAX_TRACKS:
        raise UserError(
            f"a map holds up to {MAX_TRACKS:,} tracks, so narrow these {len(ids):,} with a query"
        )
    index = open_index(lib)
    rows = index.rows_of_matches(ids)
    tracks = describe(lib, index.ids[rows].tolist())
    novelties = verdicts.novelties(lib, tracks["id"], settings.load())
    points = index.points[rows]
    with progress(description="Laying out", total=layout.STEPS, unit="step") as bar:
        x, y = layout.lay_out(points, advance=bar.update).astype(float).round(5).T
    with progress(description="Finding neighbours", total=len(points)) as bar:
        neighbors = layout.neighbor_lists(points, NEIGHBORS, advance=bar.update)
    tracks |= {
        "x": x.tolist(),
        "y": y.tolist(),
        "novelty": [novelties.get(id_) for id_ in tracks["id"]],
        "neighbors": neighbors.tolist(),
        "flagged": np.flatnonzero(index.flagged[rows]).tolist(),
    }
    replace_file(file, render(tracks, " ".join(query)).encode(), "the map")
    note(f"Wrote a map of {plural(len(rows), 'track')} to {file}")


def _check_destination(file: Path) -> None:
    """Refuse now what would otherwise fail, or do harm, after minutes of work."""
    if os.path.isdir(file):  # noqa: PTH112 (Path's version raises for names that are too long)
        raise UserError(f"cannot write the map {file}: it is a folder")
    if os.path.isfile(file) and file.suffix.lower() not in (".html", ".htm"):  # noqa: PTH113
        raise UserError(f"{file} exists and is not an HTML file, so choose another name")
    folder = next(parent for parent in file.absolute().parents if os.access(parent, os.F_OK))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"cannot write the map {file}: {folder} is not a writable folder")
