"""The library as mixcore's playlists and searches see it: rows of tracks, or of albums."""

import os
from collections.abc import Collection, Iterable

import numpy as np
from beets.util import syspath

from beetsplug.timbre import fields
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.songs import song_keys
from mixcore.arrays import Floats, Ints
from mixcore.descriptors import vectors_of
from mixcore.mixture.gaussian import Mixture
from mixcore.playlist.albums import Albums
from mixcore.playlist.pool import Pool, Track
from mixcore.search import MixtureReader
from mixcore.tags import UNKNOWN


class LibraryPool:
    """Tracks in `barred`, or outside `only`, are never played, but can steer."""

    def __init__(
        self,
        service: Service,
        barred: Collection[int],
        only: Collection[int] | None = None,
        *,
        albums: bool = False,
        likelihood: bool = False,
        needs_files: bool = False,
    ) -> None:
        self._service, self._space = service, service.index.space()
        self._barred, self._only = set(barred), None if only is None else set(only)
        self._needs_files = needs_files
        self.tracks = tracks = self._space.tracks
        self.albums = Albums.gather(self._space.rows, tracks.tags) if albums else None
        points, tags = self._space.rows, tracks.tags
        allowed = ~tracks.mask(barred) & (True if only is None else tracks.mask(only))
        mixtures: MixtureReader | None = self._mixtures if likelihood else None
        if self.albums:
            points, tags = self.albums.points, self.albums.tags
            allowed = self.albums.holding(allowed) & (tags.album != UNKNOWN)
            mixtures = mixtures and self.albums.mixtures(mixtures)
        self.ids = tags.album if albums else tracks.ids
        self.pool = Pool(points, tags, allowed, self._tracks_of_row, self._deviation, mixtures)

    def permits(self, id_: int) -> bool:
        return id_ not in self._barred and (self._only is None or id_ in self._only)

    def rows_of(self, ids: list[int], what: str) -> Ints:
        """The distinct rows that hold these tracks. `what` names them, should any lack a model."""
        rows = self._service.modelled_rows(self.tracks, ids, what)
        return np.unique(self.albums.of_track[rows] if self.albums else rows)

    def read(self, ids: Iterable[int]) -> list[Track]:
        """What the rules need to know about these tracks."""
        rows = list(
            self._service.store.read(ids, "path", "length", "artist", "title", "mb_trackid")
        )
        described = self._service.index.descriptions([row.id for row in rows])
        tracks = []
        for id_, path, seconds, *tags in rows:
            song = {id_, *song_keys(*tags)}
            if id_ in described:
                fingerprint = described[id_][fields.MODEL].fingerprint
                song.add(fingerprint)
                seconds = seconds or fingerprint.duration
            missing = self._needs_files and not os.path.isfile(syspath(path))  # noqa: PTH113
            tracks.append(Track(id_, seconds, frozenset(song), missing))
        return tracks

    def _tracks_of_row(self, row: int) -> list[Track]:
        id_ = int(self.ids[row])
        ids = self._service.store.album_tracks([id_]).get(id_, []) if self.albums else [id_]
        return self.read(filter(self.permits, ids) if self.albums else ids)

    def _deviation(self, row: int) -> Floats:
        ids = self.tracks.ids[self.albums.samples(row) if self.albums else [row]]
        # A model that has been damaged since it was indexed counts as an average one.
        vectors = vectors_of(list(self._service.index.descriptions(ids).values()))
        return self._space.transform.metric.deviations(vectors).sum(axis=0) / len(ids)

    def _mixtures(self, rows: Ints) -> list[Mixture]:
        return self._service.index.mixtures(self.tracks.ids[rows])
