"""Lists the nearest tracks or albums, for a batch of matches at a time."""

import os
from collections.abc import Iterator, Sequence
from optparse import Values

import numpy as np
from beets.library import Album, Item, Library

from beetsplug.timbre import selection, settings
from beetsplug.timbre.console import note, print_json
from beetsplug.timbre.playlists.output import print_formatted
from beetsplug.timbre.playlists.shelf import Shelf, check_modelled, excluded_ids
from mixcore.search import NO_TRACK, Search

# Each match's id, with the distance of each neighbour by id, nearest first.
Batch = dict[int, dict[int, float]]

_NEIGHBORS_AT_ONCE = 4_000


def list_similar(lib: Library, query: Sequence[str], options: Values) -> None:
    """Print the neighbours of everything that matches."""
    kind: selection.Kind = Album if options.album else Item
    shelf = Shelf(
        lib,
        barred=excluded_ids(lib, settings.load().exclude),
        albums=options.album,
        likelihood=options.distance == "likelihood",
    )
    matches = selection.listed_ids(lib, query, kind)
    wanted = np.flatnonzero(np.isin(shelf.ids, matches))
    row_of = dict(zip(shelf.ids[wanted].tolist(), wanted.tolist(), strict=True))
    rows = [row_of[id_] for id_ in matches if id_ in row_of]
    check_modelled(len(rows), len(matches), "the query", "album" if options.album else "track")
    show = _print_records if options.json else _print_lists
    for batch in _batches(shelf, rows, options):
        show(lib, batch, kind, options)


def _batches(shelf: Shelf, rows: list[int], options: Values) -> Iterator[Batch]:
    pool = shelf.pool
    apart = pool.tags.artist if options.other_artists else None
    search = Search.of_points(pool.points, apart=apart, mixtures=pool.mixtures)
    among = np.flatnonzero(pool.allowed)
    step = max(1, _NEIGHBORS_AT_ONCE // options.number)
    for start in range(0, len(rows), step):
        queries = np.array(rows[start : start + step])
        found = zip(queries, *search.nearest(queries, among, options.number), strict=True)
        yield {
            int(shelf.ids[query]): {
                int(shelf.ids[row]): round(float(distance), 7)
                for row, distance in zip(neighbors, distances, strict=True)
                if row != NO_TRACK
            }
            for query, neighbors, distances in found
        }


def _print_records(lib: Library, batch: Batch, kind: selection.Kind, options: Values) -> None:
    ids = set(batch).union(*batch.values())
    paths = _album_folders(lib, ids) if kind is Album else selection.paths(lib, ids)

    def record(id_: int) -> dict[str, object]:
        return {"id": id_, "path": os.fsdecode(paths.get(id_, b""))}

    for match, found in batch.items():
        neighbors = [{**record(id_), "distance": distance} for id_, distance in found.items()]
        print_json({**record(match), "neighbors": neighbors})


def _album_folders(lib: Library, ids: set[int]) -> dict[int, bytes]:
    where = selection.among("album_id", ids)
    sql = f"SELECT album_id, path FROM items WHERE {where} ORDER BY disc DESC, track DESC"
    rows = selection.select(lib, sql)
    return {id_: os.path.dirname(selection.full_path(path)) for id_, path in rows}  # noqa: PTH120


def _print_lists(lib: Library, batch: Batch, kind: selection.Kind, options: Values) -> None:
    ids = sorted(set(batch).union(*batch.values()))
    loaded = {one.id: one for one in selection.load(lib, ids, kind)}  # type: ignore[type-var]
    heading = "$albumartist - $album" if kind is Album else "$artist - $title"
    for match, found in batch.items():
        name = format(loaded[match], heading)
        note(f"Like {name}:" if found else f"There is nothing to compare with {name}.")
        for id_, distance in found.items():
            print_formatted(loaded[id_], options.ensure_value("format", ""), distance)
