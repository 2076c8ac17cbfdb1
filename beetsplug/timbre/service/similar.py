"""The nearest tracks or albums."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from beets.library import Album, Item

from beetsplug.timbre.service import Service
from beetsplug.timbre.service.pool import LibraryPool
from beetsplug.timbre.store.database import Kind
from beetsplug.timbre.store.matching import Terms, matching_ids
from mixcore.search import NO_TRACK, Search

# Each match's id, with the distance of each neighbour by id, nearest first.
Neighbors = dict[int, dict[int, float]]

_NEIGHBORS_AT_ONCE = 4_000


@dataclass(frozen=True)
class Request:
    query: Terms
    kind: Kind = Item
    count: int = 10
    other_artists: bool = False
    likelihood: bool = False


def similar(service: Service, request: Request) -> Iterator[Neighbors]:
    """The neighbours of everything that matches, in the order of `beet ls`, a batch at a time."""
    albums = request.kind is Album
    library = LibraryPool(service, service.excluded(), albums=albums, likelihood=request.likelihood)
    pool, ids = library.pool, library.ids
    matches = matching_ids(service.store, request.query, request.kind, listed=True)
    row_of = {ids[row]: row for row in np.flatnonzero(np.isin(ids, matches))}
    rows = np.array([row_of[id_] for id_ in matches if id_ in row_of])
    service.check_modelled(len(rows), len(matches), "the query", "album" if albums else "track")

    apart = pool.tags.artist if request.other_artists else None
    search = Search.of_points(pool.points, apart=apart, mixtures=pool.mixtures)
    among, step = np.flatnonzero(pool.allowed), max(1, _NEIGHBORS_AT_ONCE // request.count)
    for queries in np.split(rows, range(step, len(rows), step)):
        found = zip(queries, *search.nearest(queries, among, request.count), strict=True)
        yield {
            int(ids[query]): {
                int(ids[row]): round(float(distance), 7)
                for row, distance in zip(neighbors, distances, strict=True)
                if row != NO_TRACK
            }
            for query, neighbors, distances in found
        }
