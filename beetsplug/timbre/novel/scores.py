"""What goes into a judge, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from beets.library import Item

from beetsplug.timbre.index.catalog import Catalog, find_rows, genre_label
from beetsplug.timbre.selection import Kind
from mixcore.arrays import Floats, Ints, Mask
from mixcore.model import TrackModel
from mixcore.sampling import spread_sample
from mixcore.tags import UNKNOWN, Tags, labels

# Album labels that no album id will reach.
_SINGLETONS = 1 << 61
_ARRIVALS = 1 << 62


@dataclass(frozen=True)
class Arrivals:
    """Music that is not in the library."""

    models: Sequence[TrackModel]
    tags: Tags

    @classmethod
    def of(cls, models: Sequence[TrackModel], items: Sequence[Item], albums: Sequence[int]) -> Self:
        """Tracks with the same number in `albums` are one album."""
        artists = labels(item.artist for item in items)
        genres = np.array([genre_label(item.genres) for item in items], dtype=np.int64)
        return cls(models, Tags(artists, _ARRIVALS + np.array(albums, dtype=np.int64), genres))


@dataclass(frozen=True)
class Ratings:
    """One entry per track."""

    score: Floats
    novelty: Floats
    outside: Mask


@dataclass(frozen=True)
class Scores:
    """One entry per track. A singleton is an album of one."""

    track: Ratings
    album: Ratings
    neighbors: Ints  # Item ids, nearest first, padded with -1.


class Judge(Protocol):
    @property
    def tracks(self) -> Catalog:
        """All that it can judge."""

    @property
    def members(self) -> Mask:
        """Those of them that it judges against."""

    def score_rows(self, rows: Ints) -> Scores:
        """Judge whole albums of `tracks`, each against the members without it."""

    def score_arrivals(self, arrivals: Arrivals) -> Scores:
        """Judge music from outside against the members."""


def reference_rows(judge: Judge) -> Ints:
    """The members' rows. Of very many, a sample and all that were accepted."""
    rows = np.flatnonzero(judge.members)
    accepted = rows[judge.tracks.accepted[rows]]
    return np.union1d(rows[spread_sample(judge.tracks.tags[rows])], accepted)


def album_tags(tracks: Catalog) -> Tags:
    """The tracks' tags, with each singleton as an album of its own."""
    tags = tracks.tags
    albums = np.where(tags.album == UNKNOWN, _SINGLETONS + tracks.ids, tags.album)
    return Tags(tags.artist, albums, tags.genre)


def track_ids(tracks: Catalog, keys: list[int], kind: Kind) -> Ints:
    """The ids of those tracks that have, or whose album has, one of these ids."""
    return tracks.ids[np.isin(tracks.ids if kind is Item else tracks.tags.album, keys)]


def whole_albums(tracks: Catalog, item_ids: Ints) -> Ints:
    """The sorted rows of these tracks and of the other tracks on their albums."""
    rows = find_rows(tracks.ids, item_ids)
    albums = album_tags(tracks).album
    return np.flatnonzero(np.isin(albums, albums[rows[rows >= 0]]))


def neighbor_ids(member_ids: Ints, neighbors: Ints) -> Ints:
    """Turn positions among the members into item ids, keeping the padding."""
    return np.append(member_ids, -1)[neighbors]


def two_decimals(novelty: Floats) -> Floats:
    """Rounded down, so that a stored novelty stays on its side of the threshold."""
    return np.floor(np.asarray(novelty, dtype=np.float64) * 100 + 1e-6) / 100
