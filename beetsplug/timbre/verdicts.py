"""What an import, `beet timbre` and the map ask about novelty."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from beets.library import Item, Library

from beetsplug.timbre.index import NothingAnalysedError, open_index
from beetsplug.timbre.index.catalog import Catalog, read_catalog
from beetsplug.timbre.novel.calibrated import CalibratedJudge
from beetsplug.timbre.novel.reasons import Reasoner
from beetsplug.timbre.novel.scores import Arrivals, whole_albums
from beetsplug.timbre.novel.stored import store_scores, stored_novelties
from beetsplug.timbre.novel.trust import too_little_analysed, too_small
from beetsplug.timbre.settings import Settings
from mixcore.errors import TooFewTracksError
from mixcore.model import TrackModel


@dataclass(frozen=True)
class Verdict:
    novelties: list[float]  # Of each track, as they are to be stored.
    novelty: float
    outside: bool
    reason: str


@dataclass(frozen=True)
class Reference:
    """The library as it stood at one moment."""

    lib: Library
    size: int
    doubt: str | None  # Why its verdicts cannot be trusted. It then gives none.
    _judge: CalibratedJudge | None = None

    def judge(
        self, models: Sequence[TrackModel], items: Sequence[Item], without: Iterable[int] = ()
    ) -> Verdict:
        """The verdict on one album or singleton, as if the tracks `without` were gone."""
        if self._judge is None:
            raise TooFewTracksError(self.doubt)
        staying = self._judge.members & ~np.isin(self._judge.tracks.ids, list(without))
        arrivals = Arrivals.of(models, items, [0] * len(items))
        scores = replace(self._judge, members=staying).score_arrivals(arrivals)
        outside = bool(scores.album.outside[0])
        reason = Reasoner(self.lib, scores.neighbors).explain(scores.neighbors, outside=outside)
        return Verdict(
            scores.track.novelty.tolist(), float(scores.album.novelty[0]), outside, str(reason)
        )


def take_reference(lib: Library, settings: Settings) -> Reference:
    """A snapshot that later changes to the database do not touch."""
    catalog = read_catalog(lib)
    size = int((~catalog.flagged).sum())
    if doubt := _doubt(catalog):
        return Reference(lib, size, doubt)
    try:
        judge = CalibratedJudge.of_library(lib, catalog, settings.false_alarms)
    except TooFewTracksError as error:
        return Reference(lib, size, str(error))
    # Only now is it known which models are damaged.
    doubt = _doubt(judge.tracks)
    return Reference(lib, int(judge.members.sum()), doubt, None if doubt else judge)


def score_tracks(lib: Library, item_ids: Iterable[int], settings: Settings) -> None:
    """Store the novelty of these tracks and their albums, if there is enough to compare with."""
    ids = np.fromiter(item_ids, np.int64)
    if not len(ids):
        return
    with suppress(TooFewTracksError):
        judge = CalibratedJudge.of_library(lib, read_catalog(lib), settings.false_alarms)
        if len(rows := whole_albums(judge.tracks, ids)):
            store_scores(lib, judge, rows)


def novelties(lib: Library, item_ids: Iterable[int], settings: Settings) -> dict[int, float]:
    """The stored novelties by id, and today's for those of these tracks that have none."""
    stored = stored_novelties(lib, Item)
    unscored = np.fromiter((id_ for id_ in item_ids if id_ not in stored), np.int64)
    today = {}
    with suppress(TooFewTracksError):
        if len(unscored):
            judge = CalibratedJudge.of_library(lib, read_catalog(lib), settings.false_alarms)
            if len(rows := whole_albums(judge.tracks, unscored)):
                scores = judge.score_rows(rows).track.novelty.tolist()
                today = dict(zip(judge.tracks.ids[rows].tolist(), scores, strict=True))
    return today | stored


def refresh(lib: Library) -> None:
    """Bring the index up to date now, so that the next query need not."""
    with suppress(NothingAnalysedError):
        open_index(lib)


def _doubt(tracks: Catalog) -> str | None:
    if not tracks.library_size:
        return "the library was empty, so there was nothing to compare with"
    return too_little_analysed(tracks) or too_small(tracks[~tracks.flagged])
