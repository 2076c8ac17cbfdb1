"""The library's tracks as points in its learned space: a cache that keeps itself up to date."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre.console import note, plural
from beetsplug.timbre.index.catalog import Catalog, find_rows, read_catalog
from beetsplug.timbre.index.models import read_models
from beetsplug.timbre.index.placement import Recipe, cached_placement
from mixcore.arrays import Floats, Ints, Mask
from mixcore.errors import TooFewTracksError
from mixcore.space import Space
from mixcore.tags import Tags

__all__ = ["Index", "NothingAnalysedError", "open_index", "read_models"]

_SPACE = Recipe[Space](
    "points",
    fit=lambda vectors, sample: Space.fit(vectors, sample.tags),
    place=Space.place,
    from_arrays=Space.from_arrays,
)


class NothingAnalysedError(UserError):
    """No track of the library has a valid model."""

    def __init__(self, library_size: int) -> None:
        super().__init__(
            "no track has been analysed yet; run `beet timbre` first"
            if library_size
            else "the library is empty; import some music first"
        )


@dataclass(frozen=True)
class Index:
    """One row per track with a valid model, in order of id."""

    catalog: Catalog
    points: Floats
    space: Space

    @property
    def ids(self) -> Ints:
        return self.catalog.ids

    @property
    def tags(self) -> Tags:
        """The album label is the album's id, and UNKNOWN for a singleton."""
        return self.catalog.tags

    @property
    def flagged(self) -> Mask:
        return self.catalog.flagged

    @property
    def library_size(self) -> int:
        """With the tracks that have no model."""
        return self.catalog.library_size

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, item_ids: Iterable[int]) -> Ints:
        """The row of each track, or -1 where it has no valid model."""
        return find_rows(self.ids, np.fromiter(item_ids, np.int64))

    def rows(self, item_ids: Iterable[int]) -> Ints:
        """The rows of those tracks that have a valid model, in the order given."""
        rows = self.find(item_ids)
        return rows[rows >= 0]

    def rows_of_matches(self, item_ids: Sequence[int]) -> Ints:
        """The `rows` of a query's matches. Says how many have none, or raises UserError."""
        if not item_ids:
            raise UserError("no track matches the query")
        rows = self.rows(item_ids)
        if not len(rows):
            raise UserError("no matching track has been analysed; run `beet timbre` first")
        if len(rows) < len(item_ids):
            note(f"Leaving out {plural(len(item_ids) - len(rows), 'track')} without a model.")
        return rows


def open_index(lib: Library) -> Index:
    """The index of the library as it is now. Raises NothingAnalysedError."""
    catalog = read_catalog(lib)
    try:
        placement = cached_placement(lib, _SPACE, catalog, catalog)
    except TooFewTracksError:
        raise NothingAnalysedError(catalog.library_size) from None
    valid = catalog[find_rows(catalog.ids, placement.ids)]
    return Index(valid, placement.rows, placement.transform)
