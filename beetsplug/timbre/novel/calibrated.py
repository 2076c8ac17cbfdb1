"""The default judge, whose threshold is calibrated on the library."""

from dataclasses import dataclass
from typing import Self

from beets.library import Library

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
    two_decimals,
)
from mixcore.arrays import Floats, Ints, Mask
from mixcore.embedding import embed
from mixcore.novelty import Detector, outside
from mixcore.tags import Tags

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
        return self._score(self.rows[rows], album_tags(self.tracks)[rows])

    def score_arrivals(self, arrivals: Arrivals) -> Scores:
        rows = self.detector.place(embed(arrivals.models))
        return self._score(rows, arrivals.tags)

    def _score(self, rows: Floats, tags: Tags) -> Scores:
        members = self.tracks[self.members]
        verdicts = self.detector.judge(
            rows, tags, self.rows[self.members], album_tags(members), always=members.accepted
        )
        return Scores(
            self._rate(verdicts.score, verdicts.novelty),
            self._rate(verdicts.album_score, verdicts.album_novelty),
            neighbor_ids(members.ids, verdicts.neighbors),
        )

    def _rate(self, score: Floats, novelty: Floats) -> Ratings:
        past = outside(novelty, self.false_alarms)
        return Ratings(score, two_decimals(novelty), past)
