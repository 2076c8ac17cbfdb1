"""The library as mixcore's playlists and searches see it: rows of tracks, or of albums."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from beets.util import syspath

from beetsplug.timbre import fields
from beetsplug.timbre.index import Placed
from beetsplug.timbre.service import Ids, Service
from beetsplug.timbre.service.songs import read_title
from mixcore.arrays import Floats, Ints, Mask
from mixcore.descriptors import vectors_of
from mixcore.errors import ModelError
from mixcore.mixture.gaussian import Mixture
from mixcore.model import read_fingerprint
from mixcore.playlist.bundles import Bundles
from mixcore.playlist.pool import Corpus, Pool
from mixcore.playlist.songs import Track
from mixcore.search import MixtureReader
from mixcore.signature import Signature
from mixcore.space import Space
from mixcore.tags import UNKNOWN, lead_artist

_TRACKS_KEPT = 10_000
_COLUMNS = (
    "path",
    "length",
    "artist",
    "artists",
    "title",
    "album",
    "albumtypes",
    "album_id",
    "track",
    "mb_trackid",
    "mb_workid",
)


class Snapshot:
    """What is worked out once for a state of the library, and shared by requests and threads."""

    def __init__(self, space: Placed[Space]) -> None:
        self.space = space
        self.corpus = Corpus(space.rows, space.tracks.tags)
        self.excluded: Ints | None = None
        self.last_pool: tuple[Ids, Mask] | None = None  # A server passes the same ids each time.
        self.read: dict[int, tuple[Track, bytes]] = {}  # With the path of each.

    @cached_property
    def albums(self) -> Bundles:
        return Bundles.gather(self.corpus, self.corpus.tags.album)

    @cached_property
    def artists(self) -> Bundles:
        return Bundles.gather(self.corpus, self.corpus.tags.artist)


_snapshots: WeakKeyDictionary[Service, Snapshot] = WeakKeyDictionary()


def snapshot_of(service: Service) -> Snapshot:
    """That of the library as it is now. Raises NoMusicError."""
    space, known = service.index.space(), _snapshots.get(service)
    if known is None or known.space is not space:
        known = _snapshots[service] = Snapshot(space)
    return known


class Selection:
    """The music that one request may play. What is barred from it can still be a seed."""

    def __init__(self, service: Service, *, albums: bool = False, exclude: bool = True) -> None:
        self._service, self.snapshot = service, snapshot_of(service)
        self.tracks = self.snapshot.space.tracks
        self.albums = self.snapshot.albums if albums else None
        self.corpus = self.albums.corpus if self.albums else self.snapshot.corpus
        self.ids = self.corpus.tags.album if albums else self.tracks.ids
        self._allowed = np.ones(len(self.tracks), dtype=bool)
        self._barred: list[Ids] = []
        self._only: Ids | None = None
        if exclude:
            if self.snapshot.excluded is None:
                self.snapshot.excluded = np.array(service.excluded(), dtype=int)
            self.bar(self.snapshot.excluded)

    def bar(self, ids: Ids) -> None:
        self._barred.append(ids)
        self._allowed[self.tracks.rows_of(ids)] = False

    def keep_only(self, ids: Ids) -> None:
        known = self.snapshot.last_pool
        if known is None or known[0] is not ids:
            rows = self._service.modelled_rows(self.tracks, ids, "--from")
            known = self.snapshot.last_pool = ids, np.bincount(rows, minlength=len(self.tracks)) > 0
        self._only = ids
        self._allowed &= known[1]

    def let_in(self, ids: Ids) -> None:
        """Allow these rows' tracks after all. Albums still play without what is barred."""
        self._allowed[self.tracks.rows_of(ids)] = True

    def permitted(self, ids: Ids) -> Mask:
        """Which of these tracks, with or without a model, may be played."""
        barred = np.isin(ids, np.concatenate([[], *self._barred]))
        return ~barred & (self._only is None or np.isin(ids, self._only))

    def rows_of(self, ids: Ids, what: str) -> Ints:
        """The distinct rows that hold these tracks. `what` names them, should any lack a model."""
        return np.unique(self._holding(self._service.modelled_rows(self.tracks, ids, what)))

    def known_rows(self, ids: Ids) -> Ints:
        """The row that holds each of those tracks that have a model, in the order given."""
        return self._holding(self.tracks.rows_of(ids))

    def _holding(self, track_rows: Ints) -> Ints:
        return self.albums.of_track[track_rows] if self.albums else track_rows

    def pool(self, *, likelihood: bool = False, needs_files: bool = False) -> Pool:
        allowed = self._allowed
        mixtures: MixtureReader | None = self._mixtures if likelihood else None
        if self.albums:
            allowed = self.albums.holding(allowed) & (self.ids != UNKNOWN)
            mixtures = mixtures and self.albums.mixtures(mixtures)

        def tracks(rows: Ints) -> list[list[Track]]:
            members = self._members(self.ids[rows].tolist())
            found = self.read(chain(*members), needs_files=needs_files)
            return [[found[id_] for id_ in ids if id_ in found] for ids in members]

        return Pool(self.corpus, allowed, tracks, self._deviations, mixtures)

    def read(self, ids: Iterable[int], *, needs_files: bool = False) -> dict[int, Track]:
        """What the rules need to know about these tracks."""
        ids, known = list(map(int, ids)), self.snapshot.read
        if len(known) > _TRACKS_KEPT:
            known = self.snapshot.read = {}
        if new := [id_ for id_ in ids if id_ not in known]:
            row_of = dict(zip(new, self.tracks.find(new).tolist(), strict=True))
            for one in self._service.store.read(new, *_COLUMNS, fields.MODEL, fields.SIGNATURE):
                row = row_of[one.id]
                point = self.snapshot.corpus.points[row : row + 1] if row >= 0 else None
                known[one.id] = _track(one, point), one.path
        return {
            track.id: replace(track, missing=True) if needs_files and not _is_file(path) else track
            for track, path in filter(None, map(known.get, ids))
        }

    def _members(self, ids: list[int]) -> list[list[int]]:
        if not self.albums:
            return [[id_] for id_ in ids]
        of_album = self._service.store.album_tracks(ids)
        every = np.array(list(chain(*of_album.values())), dtype=int)
        permitted = set(every[self.permitted(every)].tolist())
        return [[track for track in of_album.get(id_, ()) if track in permitted] for id_ in ids]

    def _deviations(self, rows: Ints) -> Floats:
        samples = [self.albums.samples(row) for row in rows] if self.albums else rows[:, None]
        ids = self.tracks.ids[np.concatenate(samples)]
        found = self._service.index.descriptions(ids)
        metric = self.snapshot.space.transform.metric
        valid = metric.deviations(vectors_of(list(found.values())))
        # A model that has been damaged since it was indexed counts as an average one.
        deviations = np.zeros((len(ids), valid.shape[1]), np.float32)
        deviations[np.isin(ids, list(found))] = valid
        sizes = np.array([len(sample) for sample in samples])
        return np.add.reduceat(deviations, np.cumsum(sizes) - sizes) / sizes[:, None]

    def _mixtures(self, rows: Ints) -> list[Mixture]:
        return self._service.index.mixtures(self.tracks.ids[rows])


def _is_file(path: bytes) -> bool:
    return os.path.isfile(syspath(path))  # noqa: PTH113


def _track(stored: Any, point: Floats | None) -> Track:
    fingerprint = signature = None
    with suppress(ModelError):
        fingerprint = read_fingerprint(getattr(stored, fields.MODEL))
        signature = Signature.from_text(getattr(stored, fields.SIGNATURE))
    artist = lead_artist(stored.artist, stored.artists)
    title = read_title(artist, stored.title, stored.album, stored.track, stored.albumtypes)
    return Track(
        stored.id,
        stored.length or (fingerprint.duration if fingerprint else 0.0),
        recording=stored.mb_trackid,
        work=stored.mb_workid,
        fingerprint=fingerprint,
        signature=signature if signature and signature.fingerprint == fingerprint else None,
        point=point,
        album=stored.album_id or stored.album or None,
        **title._asdict(),
    )
