"""The library's tracks under what has been learned from them: a cache that keeps itself current."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.index.cache import Arrays, Cache
from beetsplug.timbre.index.catalog import read_tracks
from beetsplug.timbre.index.tracks import Tracks, find_rows
from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.store.database import Store
from mixcore.arrays import Floats, Ints, Mask
from mixcore.descriptors import DESCRIPTORS, Description, read_description, vectors_of
from mixcore.errors import MixcoreError, TooFewTracksError
from mixcore.mixture.gaussian import Mixture
from mixcore.novelty.detector import Detector
from mixcore.parallel import in_threads
from mixcore.sampling import spread_sample
from mixcore.space import Space
from mixcore.tags import Tags

SMALL_LIBRARY = 150  # Up to this many tracks, fitting is cheap enough to follow any change.
_BATCH = 1_000

T = TypeVar("T", Space, Detector)


class NoMusicError(UserError):
    """The music that a request needs is not in the library, or has no model."""

    @classmethod
    def in_library(cls, tracks: Tracks) -> "NoMusicError":
        if tracks.library_size:
            return cls("no track has been analysed yet; run `beet timbre` first")
        return cls("the library is empty; import some music first")


@dataclass(frozen=True)
class Placed(Generic[T]):
    """The tracks whose model is valid, each with its row under a transform. It never changes."""

    tracks: Tracks
    transform: T
    rows: Floats
    trained_on: Ints  # The `training_keys` at the time of the fit.


@dataclass(frozen=True)
class _Recipe(Generic[T]):
    """It is fitted again once `refit_share` of the training tracks have come, gone or changed."""

    name: str
    kind: type[T]
    fit: Callable[[Floats, Tracks], T]
    place: Callable[[T, Floats, Tags], Floats]
    refit_share: float
    uses_genres: bool

    def training_keys(self, training: Tracks) -> Ints:
        return training.training_keys(with_genres=self.uses_genres)

    def is_due(self, placed: Placed[T], training: Tracks, exact_up_to: int) -> bool:
        then, now = placed.trained_on, self.training_keys(training)
        if np.array_equal(then, now):
            return False
        come, gone = (find_rows(then, now) < 0).sum(), (find_rows(now, then) < 0).sum()
        return len(now) <= exact_up_to or bool(max(come, gone) >= self.refit_share * len(then))


_SPACE = _Recipe(
    "points",
    Space,
    fit=lambda vectors, sample: Space.fit(vectors, sample.tags),
    place=Space.place,
    refit_share=0.015,  # At 0.02, under 92% of the neighbours are those of a fresh fit.
    uses_genres=False,
)
_DETECTOR = _Recipe(
    "novelty",
    Detector,
    fit=lambda vectors, sample: Detector.fit(vectors, sample.tags, ~sample.accepted),
    place=lambda detector, vectors, tags: detector.place(vectors),
    refit_share=0.1,
    uses_genres=True,
)


class Index:
    """Safe to share between threads. Each call answers for the library as it is then.

    Nothing is learned from the `excluded` ids.
    With `in_background`, a new fit is made in a thread while the old one goes on answering.
    """

    def __init__(
        self,
        store: Store,
        reporter: Reporter,
        excluded: Callable[[], list[int]],
        *,
        in_background: bool = False,
    ) -> None:
        self._excluded = excluded
        self._store, self._reporter, self._in_background = store, reporter, in_background
        self._cache = Cache(store.file)
        self._lock, self._fitting = threading.RLock(), threading.Lock()
        self._scanned: tuple[object, Tracks] | None = None
        self._placed: dict[str, tuple[Tracks | None, Placed[Any]]] = {}

    def tracks(self) -> Tracks:
        """The tracks that seem to have a model. Whether it is valid shows when they are placed."""
        with self._lock:
            version = self._store.version()
            if self._scanned is None or self._scanned[0] != version:
                self._scanned = version, read_tracks(self._store, self._cache, self._excluded())
            return self._scanned[1]

    def space(self) -> Placed[Space]:
        """The points by which tracks are compared. Raises NoMusicError."""
        return self._current(_SPACE, lambda tracks: tracks[tracks.usable()], SMALL_LIBRARY)

    def detector(self, exact_up_to: int = SMALL_LIBRARY) -> Placed[Detector]:
        """The detector of all that is not flagged. Raises NoMusicError or TooFewTracksError.

        With at most `exact_up_to` training tracks, any change among them brings a new fit.
        """
        return self._current(
            _DETECTOR, lambda tracks: tracks[tracks.usable(~tracks.flagged)], exact_up_to
        )

    def detector_of(self, tracks: Tracks, training: Mask) -> Placed[Detector]:
        """A detector of some of the tracks, which is not kept."""
        return self._fit(_DETECTOR, tracks, tracks[training])

    def descriptions(self, ids: Iterable[int]) -> dict[int, Description]:
        """What is stored for those of the tracks whose model is valid, by id."""
        rows = self._store.read(ids, *(descriptor.name for descriptor in DESCRIPTORS))
        found = ((row.id, read_description(row._asdict())) for row in rows)
        return {id_: description for id_, description in found if description}

    def complete_descriptions(self, ids: Ints) -> list[Description]:
        """The description of each of these placed tracks, in order."""
        found = self.descriptions(ids)
        if lost := next((id_ for id_ in ids if id_ not in found), None):
            raise UserError(f"the model of track id {lost} is gone or damaged; run `beet timbre`")
        return [found[id_] for id_ in ids]

    def mixtures(self, ids: Ints) -> list[Mixture]:
        return [found[fields.MODEL].mixture for found in self.complete_descriptions(ids)]

    def _current(
        self, recipe: _Recipe[T], training_of: Callable[[Tracks], Tracks], exact_up_to: int
    ) -> Placed[T]:
        with self._lock:
            tracks = self.tracks()
            made_for, placed = self._placed.get(recipe.name, (None, None))
            if placed and made_for is tracks and exact_up_to == SMALL_LIBRARY:
                return placed
            training = training_of(tracks)
            placed = self._load(recipe) or placed  # Another process may have done the work.
            is_due = not placed or recipe.is_due(placed, training, exact_up_to)
            if placed and (self._in_background or not is_due):
                placed = self._update(recipe, placed, tracks, keep=not is_due)
                if is_due and self._fitting.acquire(blocking=False):
                    work = recipe, tracks, training
                    threading.Thread(target=self._refit, args=work, daemon=True).start()
            else:
                placed = None  # Frees the old rows before the new ones are made.
                with self._fitting:
                    placed = self._save(recipe, self._fit(recipe, tracks, training))
            if not len(placed.tracks):
                raise NoMusicError.in_library(tracks)
            self._placed[recipe.name] = tracks, placed
            return placed

    def _refit(self, recipe: _Recipe[T], tracks: Tracks, training: Tracks) -> None:
        try:
            placed = self._save(recipe, self._fit(recipe, tracks, training))
        except (UserError, MixcoreError) as error:
            return self._reporter.warn(f"timbre: the index was not fitted again: {error}")
        finally:
            self._fitting.release()
        with self._lock:
            self._placed[recipe.name] = None, placed
        return None

    def _fit(self, recipe: _Recipe[T], tracks: Tracks, training: Tracks) -> Placed[T]:
        if len(tracks) and not len(training):
            raise TooFewTracksError("there is no analysed music to compare with")
        if not (parts := list(self._vectors(training.ids[spread_sample(training.tags)]))):
            raise NoMusicError.in_library(tracks)
        ids, vectors = map(np.concatenate, zip(*parts, strict=True))
        del parts
        sample = training[training.rows_of(ids)]
        transform = recipe.fit(vectors, sample)
        rows = recipe.place(transform, vectors, sample.tags)
        del vectors
        return self._update(
            recipe, Placed(sample, transform, rows, recipe.training_keys(training)), tracks
        )

    def _update(
        self, recipe: _Recipe[T], old: Placed[T], tracks: Tracks, *, keep: bool = False
    ) -> Placed[T]:
        """Take over the rows that still hold, and place the other tracks."""
        keys = tracks.placing_keys
        if np.array_equal(old.tracks.placing_keys, keys):
            return replace(old, tracks=tracks)
        sources = old.tracks.find(tracks.ids)
        done = (sources >= 0) & (old.tracks.placing_keys[sources] == keys)
        rows, unchanged = old.rows[sources], done.sum()

        def place(ids: Ints, vectors: Floats) -> Floats:
            return recipe.place(old.transform, vectors, tracks.tags[tracks.rows_of(ids)])

        for ids, placed in self._vectors(tracks.ids[~done], place):
            at = tracks.rows_of(ids)
            rows[at], done[at] = placed, True
        new = replace(old, tracks=tracks[done], rows=rows if done.all() else rows[done])
        # Tracks with a damaged model are tried each time, which is no reason to write the cache.
        differs = not done.sum() == unchanged == len(old.tracks)
        return self._save(recipe, new) if keep and differs and done.any() else new

    def _vectors(
        self, ids: Ints, then: Callable[[Ints, Floats], Floats] = lambda ids, vectors: vectors
    ) -> Iterator[tuple[Ints, Floats]]:
        """Batches of the tracks whose model is valid: ids, and what `then` makes of the vectors."""

        def work(found: dict[int, Description]) -> tuple[Ints, Floats]:
            valid = np.array(list(found))
            return valid, then(valid, vectors_of(list(found.values())))

        starts = range(0, len(ids), _BATCH)
        is_long = len(starts) > 1
        steps = self._reporter.progress(starts, "Indexing") if is_long else starts
        batches = filter(None, (self.descriptions(ids[at : at + _BATCH]) for at in steps))
        # In the background, the other cores are left to the requests.
        return (in_threads if is_long and not self._in_background else map)(work, batches)

    def _save(self, recipe: _Recipe[T], placed: Placed[T]) -> Placed[T]:
        fitted = {f"fit.{name}": array for name, array in placed.transform.to_arrays().items()}
        own = {"rows": placed.rows, "trained_on": placed.trained_on}
        self._cache.save(recipe.name, own | placed.tracks.to_arrays() | fitted)
        return placed

    def _load(self, recipe: _Recipe[T]) -> Placed[T] | None:
        if not (arrays := self._cache.load(recipe.name)):
            return None
        fitted: Arrays = {name[4:]: arrays[name] for name in arrays if name.startswith("fit.")}
        transform = recipe.kind.from_arrays(fitted)
        return Placed(Tracks.from_arrays(arrays), transform, arrays["rows"], arrays["trained_on"])
