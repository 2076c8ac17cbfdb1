"""The library as mixcore's playlists see it: rows of tracks, or of albums."""

import os
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from beets.dbcore import InvalidQueryError
from beets.library import Library
from beets.ui import UserError
from beets.util import syspath

from beetsplug.timbre import selection
from beetsplug.timbre.console import note, plural
from beetsplug.timbre.index import open_index, read_models
from beetsplug.timbre.index.models import valid_models
from beetsplug.timbre.playlists.songs import song_keys
from mixcore.arrays import Floats, Ints, Mask
from mixcore.descriptors import embed
from mixcore.mixture.gaussian import Mixture
from mixcore.playlist.albums import Albums
from mixcore.playlist.pool import Pool, Track
from mixcore.search import MixtureReader
from mixcore.tags import UNKNOWN


class Shelf:
    """Tracks in `barred`, or outside `only`, are never played, but can steer."""

    def __init__(
        self,
        lib: Library,
        *,
        barred: Collection[int] = (),
        only: Collection[int] | None = None,
        albums: bool = False,
        likelihood: bool = False,
    ) -> None:
        self.lib = lib
        self.index = index = open_index(lib)
        self._barred = set(barred)
        self._only = None if only is None else set(only)
        self.albums = Albums.gather(index.points, index.tags) if albums else None
        allowed = ~self._mask(barred) & (True if only is None else self._mask(only))
        mixtures: MixtureReader | None = self._mixtures if likelihood else None
        if self.albums:
            points, tags = self.albums.points, self.albums.tags
            allowed = self.albums.holding(allowed) & (tags.album != UNKNOWN)
            mixtures = mixtures and self.albums.mixtures(mixtures)
        else:
            points, tags = index.points, index.tags
        self.ids = tags.album if albums else index.ids
        self.pool = Pool(points, tags, allowed, self._tracks_of_row, self._deviation, mixtures)

    def permits(self, item_id: int) -> bool:
        return item_id not in self._barred and (self._only is None or item_id in self._only)

    def rows(self, item_ids: Iterable[int]) -> Ints:
        """The distinct rows that hold those of the tracks that have a model."""
        rows = self.index.rows(item_ids)
        return np.unique(self.albums.of_track[rows] if self.albums else rows)

    def modelled(self, item_ids: Sequence[int], what: str) -> list[int]:
        """Those of the tracks that have a model. Speaks up about the rest."""
        found = self.index.ids[self.index.rows(item_ids)].tolist()
        check_modelled(len(found), len(item_ids), what)
        return found

    def tracks(self, item_ids: Collection[int]) -> list[Track]:
        """What the rules need to know about these tracks, in album order."""
        columns = "id, path, length, artist, title, mb_trackid"
        where = selection.among("id", item_ids)
        sql = f"SELECT {columns} FROM items WHERE {where} ORDER BY disc, track, path"
        models = valid_models(self.lib, item_ids)
        tracks = []
        for id_, path, seconds, *tags in selection.select(self.lib, sql):
            song = {id_, *song_keys(*(str(tag or "") for tag in tags))}
            if model := models.get(id_):
                song.add(model.fingerprint)
                seconds = seconds or model.fingerprint.duration
            missing = not os.path.isfile(syspath(selection.full_path(path)))  # noqa: PTH113
            tracks.append(Track(id_, seconds or 0.0, frozenset(song), missing))
        return tracks

    def _tracks_of_row(self, row: int) -> list[Track]:
        ids = [int(self.ids[row])]
        if self.albums:
            sql = "SELECT id FROM items WHERE album_id = ?"
            ids = [id_ for (id_,) in selection.select(self.lib, sql, ids) if self.permits(id_)]
        return self.tracks(ids)

    def _deviation(self, row: int) -> Floats:
        ids = self.index.ids[self.albums.samples(row) if self.albums else [row]]
        metric = self.index.space.metric
        # A model that has been damaged since it was indexed counts as an average one.
        models = list(valid_models(self.lib, ids).values())
        return metric.deviations(embed(models)).sum(axis=0) / len(ids)

    def _mixtures(self, rows: Ints) -> list[Mixture]:
        return [model.mixture for model in read_models(self.lib, self.index.ids[rows])]

    def _mask(self, item_ids: Iterable[int]) -> Mask:
        mask = np.zeros(len(self.index), dtype=bool)
        mask[self.index.rows(item_ids)] = True
        return mask


def excluded_ids(lib: Library, exclude: str) -> list[int]:
    """The tracks that the `exclude` setting keeps out of every list."""
    try:
        return selection.matching_ids(lib, exclude) if exclude.strip() else []
    except InvalidQueryError as error:
        raise UserError(f"the setting timbre.exclude is not a valid query: {error}") from None


def check_modelled(modelled: int, matched: int, what: str, noun: str = "track") -> None:
    """Stop if nothing that `what` names can be used, and warn if only some of it can."""
    if not matched:
        raise UserError(f"no {noun} matches {what}")
    if not modelled:
        raise UserError(f"no {noun} that matches {what} has a model; run `beet timbre`")
    if modelled < matched:
        skipped = plural(matched - modelled, noun)
        note(f"Skipping {skipped} of {what} without a model; run `beet timbre`.")
