"""Judging music against a reference, by the calibrated detector or by one of Flexer's rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from beets.library import Item
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.index import SMALL_LIBRARY, NoMusicError, Placed
from beetsplug.timbre.index.tracks import Tracks, genre_label
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from mixcore.arrays import Floats, Ints, Mask
from mixcore.descriptors import Description, vectors_of
from mixcore.errors import TooFewTracksError
from mixcore.mixture.gaussian import Mixture
from mixcore.novelty.reject import DEFAULT_K, DEFAULT_S, KnnRule, RatioRule
from mixcore.novelty.verdicts import Verdicts
from mixcore.parallel import in_threads
from mixcore.sampling import spread_sample
from mixcore.search import Search, look_up
from mixcore.tags import UNKNOWN, Tags, labels, lead_artist

# What a reference needs for its threshold to be trusted.
MIN_TRACKS, MIN_ARTISTS, MIN_ANALYSED = 200, 20, 0.8
BATCH = 2_000
_ARRIVALS = 1 << 62  # Album labels that nothing in the library has.


@dataclass(frozen=True)
class Method:
    """`against` is a query for the reference. `rule` is ratio, knn, or None for the detector."""

    against: str | None = None
    rule: str | None = None
    s: float = DEFAULT_S
    k: int = DEFAULT_K
    likelihood: bool = False


@dataclass(frozen=True)
class Arrivals:
    """Music that is not in the library."""

    descriptions: Sequence[Description]
    tags: Tags

    @classmethod
    def of(cls, described: dict[Item, Description], albums: Sequence[int] | int = 0) -> Self:
        """Tracks with the same number in `albums` are one album."""
        artists = labels(lead_artist(item.artist, item.artists) for item in described)
        genres = np.array([genre_label(item.genres) for item in described], np.int64)
        numbers = np.full_like(artists, _ARRIVALS) + albums
        return cls(list(described.values()), Tags(artists, numbers, genres))


class Judge:
    """It holds the library as it was at one moment. The neighbours in its verdicts are ids."""

    def __init__(self, service: Service, method: Method, placed: Placed[Any], ids: Ints) -> None:
        self._service, self._method, self._placed = service, method, placed
        self.tracks = placed.tracks
        self.reference = self.tracks[self.tracks.rows_of(ids)]

    @classmethod
    def choose(
        cls,
        service: Service,
        method: Method | None = None,
        wanted: Iterable[int] | None = None,
        exact_up_to: int = SMALL_LIBRARY,
    ) -> Self:
        """A judge of at least the `wanted` ids. Raises NoMusicError or TooFewTracksError."""
        method, tracks = method or Method(), service.index.tracks()
        if not len(tracks):
            raise NoMusicError.in_library(tracks)
        members: Mask = tracks.usable(~tracks.flagged)
        if method.against is not None:
            members = ~tracks.flagged & tracks.mask(service.matching(method.against))
            if not members.any():
                raise UserError("--against matches no analysed music outside the inbox")
        placed: Placed[Any]
        if method.rule:
            placed = service.index.space()
        elif method.against is None:
            placed = service.index.detector(exact_up_to)
        else:
            needed = members | (wanted is None)
            needed[tracks.whole_albums(tracks.mask(() if wanted is None else wanted))] = True
            placed = service.index.detector_of(tracks[needed], members[needed])
        return cls(service, method, placed, tracks.ids[members])

    def doubt(self) -> str | None:
        """Why its threshold is rough, if it is."""
        is_partial = self._method.against is not None
        return _doubt(self._service.index.tracks() if is_partial else self.tracks, self.reference)

    def of_tracks(self, rows: Ints) -> Verdicts:
        """Judge whole albums of `tracks`, each against the reference without it."""
        albums = self.tracks.release_tags.album
        batches = _album_batches(albums[rows])
        steps = self._service.reporter.progress(batches, "Judging") if batches[1:] else batches
        judge = self._by_rule(self._placed.rows, albums) if self._method.rule else self._by_detector
        parts = list((in_threads if batches[1:] else map)(judge, (rows[batch] for batch in steps)))
        return Verdicts.join(parts, np.argsort(np.concatenate(batches)))

    def of_arrivals(self, arrivals: Arrivals) -> Verdicts:
        """Judge music from outside against the reference."""
        transform, vectors = self._placed.transform, vectors_of(arrivals.descriptions)
        if not self._method.rule:
            return self._detect(transform.place(vectors), arrivals.tags)
        points = np.concatenate([self._placed.rows, transform.place(vectors, arrivals.tags)])
        albums = np.concatenate([self.tracks.release_tags.album, arrivals.tags.album])
        judge = self._by_rule(points, albums, arrivals.descriptions)
        return judge(np.arange(len(self.tracks), len(points)))

    @cached_property
    def _sample(self) -> Ints:
        """The rows of the reference. Of very many, a sample and all that were accepted."""
        ids = self.reference.ids
        kept = np.union1d(ids[spread_sample(self.reference.tags)], ids[self.reference.accepted])
        return self.tracks.rows_of(kept)

    def _by_detector(self, rows: Ints) -> Verdicts:
        return self._detect(self._placed.rows[rows], self.tracks.release_tags[rows])

    def _detect(self, rows: Floats, tags: Tags) -> Verdicts:
        verdicts = self._placed.transform.judge(
            rows,
            tags,
            self._placed.rows[self._sample],
            self.tracks.release_tags[self._sample],
            always=np.ones(len(self._sample), bool),
            false_alarms=self._service.settings.false_alarms,
        )
        return _with_ids(verdicts, self.tracks.ids[self._sample])

    def _by_rule(
        self, points: Floats, albums: Ints, more: Sequence[Description] = ()
    ) -> Callable[[Ints], Verdicts]:
        """`points` and `albums` hold the library's tracks, and then those of `more`."""
        method, ids = self._method, self.tracks.ids

        def mixtures(rows: Ints) -> list[Mixture]:
            stored = iter(self._service.index.mixtures(ids[rows[rows < len(ids)]]))
            new = (more[row - len(ids)][fields.MODEL].mixture for row in rows if row >= len(ids))
            return [next(stored if row < len(ids) else new) for row in rows]

        reader = mixtures if method.likelihood else None
        search = Search.of_points(points, apart=albums, mixtures=reader)
        if method.rule == "ratio":
            ratio = RatioRule.fit(search, self._sample)
            return lambda rows: _with_ids(ratio.judge(rows, albums[rows], method.s), ids)
        genres = dict(self._service.store.read(ids[self._sample], "genres"))
        knn = KnnRule(search, self._sample, [genres.get(id_, []) for id_ in ids.tolist()])
        return lambda rows: _with_ids(knn.judge(rows, albums[rows], method.k), ids)


def trusted_judge(service: Service) -> Judge | str:
    """The judge for an import, or why the library can give none that could be trusted."""
    tracks = service.index.tracks()
    if not tracks.library_size:
        return "the library was empty, so there was nothing to compare with"
    if cause := _doubt(tracks, tracks[tracks.usable(~tracks.flagged)]):
        return cause
    try:
        judge = Judge.choose(service)
    except (TooFewTracksError, NoMusicError) as error:
        return str(error)
    return judge.doubt() or judge  # Only now is it known which models are damaged.


def _doubt(modelled: Tracks, reference: Tracks) -> str | None:
    """A phrase for the user, if a threshold from this reference would be rough."""
    if len(modelled) < MIN_ANALYSED * modelled.library_size:
        library = plural(modelled.library_size, "track")
        return f"only {len(modelled):,} of the library's {library} are analysed (run `beet timbre`)"
    tags = reference.release_tags
    # Each album without an artist's name is taken for the work of one more artist.
    artists = len(np.unique(np.where(tags.artist == UNKNOWN, -tags.album, tags.artist)))
    if len(reference) < MIN_TRACKS or artists < MIN_ARTISTS:
        size = f"{plural(len(reference), 'track')} by {plural(artists, 'artist')}"
        needed = f"{MIN_TRACKS} by {MIN_ARTISTS}"
        return f"there is too little to compare with ({size}; it takes {needed})"
    return None


def _with_ids(verdicts: Verdicts, ids: Ints) -> Verdicts:
    return replace(verdicts, neighbors=look_up(ids, verdicts.neighbors))


def _album_batches(albums: Ints) -> list[Ints]:
    """The positions in `albums`, in batches of about BATCH that split no album."""
    order = np.argsort(albums, kind="stable")
    starts = np.searchsorted(albums[order], albums[order[::BATCH]])
    return np.split(order, np.unique(starts)[1:])
