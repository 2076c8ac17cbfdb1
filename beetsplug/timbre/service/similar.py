"""The nearest tracks, albums or artists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from beets.library import Album, Item

from beetsplug.timbre.service import Ids, Service
from beetsplug.timbre.service.judge import Arrivals
from beetsplug.timbre.service.pool import Selection
from beetsplug.timbre.store.database import Kind
from beetsplug.timbre.store.matching import Terms, matching_ids
from mixcore.arrays import Floats, Ints
from mixcore.descriptors import vectors_of
from mixcore.playlist.bundles import Bundles
from mixcore.playlist.pool import Corpus
from mixcore.search import NO_TRACK, Search, look_up, nearest
from mixcore.tags import UNKNOWN

# Each match's id, with the distance of each neighbour by id, nearest first.
Neighbors = dict[int, dict[int, float]]

_NEIGHBORS_AT_ONCE = 4_000
_TYPICAL_TRACKS = 3


class Artist(NamedTuple):
    """The ids of a few of an artist's tracks, the most typical first."""

    tracks: list[int]
    distance: float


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
    selection = Selection(service, albums=albums)
    pool, ids = selection.pool(likelihood=request.likelihood), selection.ids
    matches = matching_ids(service.store, request.query, request.kind, listed=True)
    if albums:
        row_of = {ids[row]: row for row in np.flatnonzero(np.isin(ids, matches))}
        rows = np.array([row_of[id_] for id_ in matches if id_ in row_of])
        service.check_modelled(len(rows), len(matches), "the query", "album")
    else:
        rows = service.modelled_rows(selection.tracks, matches)

    apart = pool.corpus.tags.artist if request.other_artists else None
    search = Search.of_points(pool.points, apart=apart, mixtures=pool.mixtures)
    among, step = np.flatnonzero(pool.allowed), max(1, _NEIGHBORS_AT_ONCE // request.count)
    for queries in np.split(rows, range(step, len(rows), step)):
        yield _by_id(ids[queries], ids, *search.nearest(queries, among, request.count))


def similar_artists(
    service: Service, ids: Ids, count: int, only: Ids | None = None
) -> list[tuple[Artist, list[Artist]]]:
    """Each known artist of these tracks, with the nearest others who have music in `only`."""
    selection = Selection(service)
    if only is not None:
        selection.keep_only(only)
    artists, allowed = selection.snapshot.artists, selection.pool().allowed
    is_known = artists.corpus.tags.artist != UNKNOWN
    rows = np.unique(artists.of_track[service.modelled_rows(selection.tracks, ids)])
    rows, among = rows[is_known[rows]], np.flatnonzero(artists.holding(allowed) & is_known)
    near, distances = Search.of_points(artists.corpus.points).nearest(rows, among, count)

    @cache
    def typical(row: int) -> list[int]:
        return selection.ids[artists.typical(row, allowed)[:_TYPICAL_TRACKS]].tolist()

    found = _by_id(rows, np.arange(len(is_known)), near, distances)
    return [
        (
            Artist(typical(row), 0.0),
            [Artist(typical(other), away) for other, away in others.items()],
        )
        for row, others in found.items()
    ]


def similar_to_arrivals(service: Service, arrivals: Arrivals, request: Request) -> Neighbors:
    """The neighbours of music outside the library, by the number of its track or of its album."""
    selection = Selection(service, albums=request.kind is Album)
    space = selection.snapshot.space.transform
    queries = Corpus(space.place(vectors_of(arrivals.descriptions), arrivals.tags), arrivals.tags)
    if selection.albums:
        queries = Bundles.gather(queries, arrivals.tags.album).corpus
    corpus, among = selection.corpus, np.flatnonzero(selection.pool().allowed)
    apart = (queries.tags.artist, corpus.tags.artist[among]) if request.other_artists else None
    columns, distances = nearest(queries.points, corpus.points[among], request.count, apart=apart)
    return _by_id(range(len(columns)), selection.ids, look_up(among, columns), distances)


def _by_id(matches: Sequence[int] | Ints, ids: Ints, rows: Ints, distances: Floats) -> Neighbors:
    return {
        int(match): {
            int(ids[row]): round(float(distance), 7)
            for row, distance in zip(near, how_near, strict=True)
            if row != NO_TRACK
        }
        for match, near, how_near in zip(matches, rows, distances, strict=True)
    }
