"""A transform fitted on the library, with every track's row under it, kept up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from beets.library import Library

from beetsplug.timbre.console import progress
from beetsplug.timbre.index import cache
from beetsplug.timbre.index.catalog import Catalog, find_rows
from beetsplug.timbre.index.models import CHUNK, valid_vectors
from mixcore.arrays import Floats, Ints
from mixcore.errors import TooFewTracksError
from mixcore.sampling import spread_sample
from mixcore.tags import Tags

# A transform is fitted again once this share of the music it learned from has come, gone or had
# its artist or genre edited. Small libraries, for which fitting is cheap, never wait.
REFIT_SHARE = 0.1
SMALL_LIBRARY = 150

T = TypeVar("T")


@dataclass(frozen=True)
class Recipe(Generic[T]):
    """How to make one kind of transform, which must have `to_arrays`."""

    name: str
    fit: Callable[[Floats, Catalog], T]
    place: Callable[[T, Floats, Tags], Floats]
    from_arrays: Callable[[cache.Arrays], T]


@dataclass(frozen=True)
class Placement(Generic[T]):
    transform: T
    learned_from: Ints  # The signatures of the music at the time of the fit.
    ids: Ints  # The tracks whose model is valid, sorted.
    keys: Ints  # The stored model and the artist that each row was worked out from.
    rows: Floats


def cached_placement(
    lib: Library,
    recipe: Recipe[T],
    catalog: Catalog,
    teachers: Catalog,
    exact_up_to: int = SMALL_LIBRARY,
) -> Placement[T]:
    """The catalog's tracks under a transform fitted on `teachers`. Raises TooFewTracksError.

    With at most `exact_up_to` teachers, any change among them brings a new fit.
    """
    cached = cache.load(lib, recipe.name, lambda arrays: _from_arrays(recipe, arrays))
    if cached is None or _has_drifted(cached.learned_from, _signatures(teachers), exact_up_to):
        cached = None  # Frees its rows.
        placement = fresh_placement(lib, recipe, catalog, teachers)
    else:
        placement = _update(lib, recipe, cached, catalog)
    if placement is not cached:
        cache.save(lib, recipe.name, _to_arrays(placement))
    return placement


def fresh_placement(
    lib: Library, recipe: Recipe[T], catalog: Catalog, teachers: Catalog
) -> Placement[T]:
    """The same as `cached_placement`, but fitted now and not kept."""
    chunks = list(valid_vectors(lib, teachers.ids[spread_sample(teachers.tags)]))
    if not chunks:
        raise TooFewTracksError("there is no analysed music to compare with")
    ids, vectors = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    del chunks
    sample = teachers[find_rows(teachers.ids, ids)]
    transform = recipe.fit(vectors, sample)
    no_rows = recipe.place(transform, vectors[:1], sample.tags[:1])[:0]
    del vectors
    empty = Placement(transform, _signatures(teachers), ids[:0], ids[:0], no_rows)
    return _update(lib, recipe, empty, catalog)


def _update(lib: Library, recipe: Recipe[T], old: Placement[T], catalog: Catalog) -> Placement[T]:
    """Keep the rows that still hold, and place the other tracks. Gives `old` if that is all."""
    keys = catalog.contents ^ catalog.tags.artist
    if np.array_equal(old.ids, catalog.ids) and np.array_equal(old.keys, keys):
        return old
    sources = find_rows(old.ids, catalog.ids)
    placed = sources >= 0
    placed[placed] = old.keys[sources[placed]] == keys[placed]
    kept = int(placed.sum())
    shape = len(catalog), old.rows.shape[1]
    rows = old.rows[sources] if kept else np.empty(shape, old.rows.dtype)

    missing = catalog.ids[~placed]
    chunks = valid_vectors(lib, missing)
    if len(missing) > CHUNK:
        chunks = progress(chunks, "Indexing", total=-(-len(missing) // CHUNK), unit="batch")
    for ids, vectors in chunks:
        at = find_rows(catalog.ids, ids)
        rows[at] = recipe.place(old.transform, vectors, catalog.tags[at])
        placed[at] = True

    if placed.sum() == kept == len(old.ids):  # All that was missing is damaged.
        return old
    rows = rows if placed.all() else rows[placed]
    return Placement(old.transform, old.learned_from, catalog.ids[placed], keys[placed], rows)


def _signatures(catalog: Catalog) -> Ints:
    """Sorted numbers, one per track, that change with anything that a fit learns from."""
    tags = catalog.tags
    return np.sort(catalog.contents ^ tags.artist ^ (tags.genre >> 1) ^ catalog.accepted)


def _has_drifted(then: Ints, now: Ints, exact_up_to: int) -> bool:
    if np.array_equal(then, now):
        return False
    come, gone = (find_rows(then, now) < 0).sum(), (find_rows(now, then) < 0).sum()
    return len(now) <= exact_up_to or bool(max(come, gone) >= REFIT_SHARE * len(then))


def _to_arrays(placement: Placement[Any]) -> cache.Arrays:
    arrays = dict(vars(placement))
    fitted = arrays.pop("transform").to_arrays()
    return arrays | {f"fit.{name}": array for name, array in fitted.items()}


def _from_arrays(recipe: Recipe[T], arrays: cache.Arrays) -> Placement[T]:
    fitted = {name[4:]: arrays[name] for name in arrays if name.startswith("fit.")}
    columns = (arrays[name] for name in ("learned_from", "ids", "keys", "rows"))
    return Placement(recipe.from_arrays(fitted), *columns)
