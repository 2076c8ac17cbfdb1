"""The default judge, whose threshold is calibrated on the library."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from beets.library import Library

from beetsplug.timbre.console import progress
from beetsplug.timbre.index.catalog import Catalog, find_rows
from beetsplug.timbre.index.placement import (
    SMALL_LIBRARY,
    Placement,
    Recipe,
    cached_placement,
    fresh_placement,
)
from beetsplug.timbre.novel.scores import (
    Arrivals,
    Ratings,
    Scores,
    album_tags,
    neighbor_ids,
    reference_rows,
    two_decimals,
)
from mixcore.arrays import Floats, Ints, Mask
from mixcore.descriptors import embed
from mixcore.novelty.detector import Detector
from mixcore.novelty.verdicts import Verdicts, outside
from mixcore.tags import Tags

BATCH = 5_000

_DETECTOR = Recipe[Detector](
    "novelty",
    fit=lambda vectors, sample: Detector.fit(vectors, sample.tags, ~sample.accepted),
    place=lambda detector, vectors, tags: detector.place(vectors),
    from_arrays=Detector.from_arrays,
)


@dataclass(frozen=True)
class CalibratedJudge:
    tracks: Catalog
    members: Mask
    detector: Detector
    rows: Floats
    false_alarms: float

    @classmethod
    def of_library(
        cls, lib: Library, catalog: Catalog, false_alarms: float, exact_up_to: int = SMALL_LIBRARY
    ) -> Self:
        """Against all that is not flagged. Raises TooFewTracksError."""
        members = catalog[~catalog.flagged]
        placement = cached_placement(lib, _DETECTOR, catalog, members, exact_up_to)
        return cls._of(placement, catalog, members, false_alarms)

    @classmethod
    def against(cls, lib: Library, catalog: Catalog, members: Catalog, false_alarms: float) -> Self:
        """Against a part of the catalog, fitted on that alone. Raises TooFewTracksError."""
        placement = fresh_placement(lib, _DETECTOR, catalog, members)
        return cls._of(placement, catalog, members, false_alarms)

    @classmethod
    def _of(
        cls, placement: Placement[Detector], catalog: Catalog, members: Catalog, false_alarms: float
    ) -> Self:
        tracks = catalog[find_rows(catalog.ids, placement.ids)]
        is_member = find_rows(members.ids, tracks.ids) >= 0
        return cls(tracks, is_member, placement.transform, placement.rows, false_alarms)

    def score_rows(self, rows: Ints) -> Scores:
        tags = album_tags(self.tracks)[rows]
        batches = _album_batches(tags.album)
        steps = progress(batches, "Judging", unit="batch") if len(batches) > 1 else batches
        parts = ((self.rows[rows[batch]], tags[batch]) for batch in steps)
        return self._score(parts, np.argsort(np.concatenate(batches)))

    def score_arrivals(self, arrivals: Arrivals) -> Scores:
        rows = self.detector.place(embed(arrivals.models))
        return self._score([(rows, arrivals.tags)], np.arange(len(rows)))

    def _score(self, parts: Iterable[tuple[Floats, Tags]], order: Ints) -> Scores:
        """Judge the rows and tags of each part, and put all their scores in this order."""
        kept = reference_rows(self)
        members = self.tracks[kept]
        reference, every = (self.rows[kept], album_tags(members)), np.ones(len(kept), bool)
        judged = [vars(self.detector.judge(*part, *reference, always=every)) for part in parts]
        verdicts = Verdicts(
            **{name: np.concatenate([one[name] for one in judged])[order] for name in judged[0]}
        )
        return Scores(
            self._rate(verdicts.score, verdicts.novelty),
            self._rate(verdicts.album_score, verdicts.album_novelty),
            neighbor_ids(members.ids, verdicts.neighbors),
        )

    def _rate(self, score: Floats, novelty: Floats) -> Ratings:
        past = outside(novelty, self.false_alarms)
        return Ratings(score, two_decimals(novelty), past)


def _album_batches(albums: Ints) -> list[Ints]:
    """The positions in `albums`, in batches of about BATCH that split no album."""
    order = np.argsort(albums, kind="stable")
    starts = np.searchsorted(albums[order], albums[order[::BATCH]])
    return np.split(order, np.unique(starts)[1:])
