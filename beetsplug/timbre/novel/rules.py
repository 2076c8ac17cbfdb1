"""A judge that applies one of Flexer's two rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from beets.library import Library

from beetsplug.timbre.console import progress
from beetsplug.timbre.index import Index, read_models
from beetsplug.timbre.index.catalog import Catalog, read_genres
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
from mixcore.mixture.gaussian import Mixture
from mixcore.model import TrackModel
from mixcore.novelty.reject import KnnRule, RatioRule, disagreement
from mixcore.search import Search
from mixcore.tags import group_means, groups

_NEIGHBORS = 5
_BATCH = 256

# From a batch of rows to their scores, novelties, rejections and neighbours.
_Rule = Callable[[Ints], tuple[Floats, Floats, Mask, Ints]]


@dataclass(frozen=True)
class RuleJudge:
    """An album is outside when most of its tracks are."""

    lib: Library
    index: Index
    members: Mask
    rule: str
    s: float
    k: int
    likelihood: bool

    @property
    def tracks(self) -> Catalog:
        return self.index.catalog

    def score_rows(self, rows: Ints) -> Scores:
        return self._score(rows, self.index.points, album_tags(self.tracks).album, [])

    def score_arrivals(self, arrivals: Arrivals) -> Scores:
        placed = self.index.space.place(embed(arrivals.models), arrivals.tags)
        return self._score(
            len(self.tracks) + np.arange(len(placed)),
            np.concatenate([self.index.points, placed]),
            np.concatenate([album_tags(self.tracks).album, arrivals.tags.album]),
            arrivals.models,
        )

    def _score(
        self, rows: Ints, points: Floats, albums: Ints, more: Sequence[TrackModel]
    ) -> Scores:
        """`points` and `albums` hold the library's tracks, and then those of `more`."""

        def mixtures(wanted: Ints) -> list[Mixture]:
            known = len(self.tracks)
            stored = iter(read_models(self.lib, self.tracks.ids[wanted[wanted < known]]))
            return [(next(stored) if row < known else more[row - known]).mixture for row in wanted]

        search = Search.of_points(
            points, apart=albums, mixtures=mixtures if self.likelihood else None
        )
        rule = self._knn(search) if self.rule == "knn" else self._ratio(search)
        batches = np.split(rows, range(_BATCH, len(rows), _BATCH))
        results = [rule(batch) for batch in progress(batches, "Judging", unit="batch")]
        score, novelty, rejected, neighbors = map(np.concatenate, zip(*results, strict=True))
        album = groups(albums[rows])

        def album_mean(values: Floats) -> Floats:
            return group_means(values, album)[album]

        return Scores(
            Ratings(score, two_decimals(novelty), rejected),
            Ratings(
                album_mean(score),
                two_decimals(album_mean(novelty)),
                album_mean(rejected.astype(float)) > 0.5,
            ),
            neighbor_ids(self.tracks.ids, neighbors),
        )

    def _ratio(self, search: Search) -> _Rule:
        rule = RatioRule.fit(search, reference_rows(self))

        def apply(rows: Ints) -> tuple[Floats, Floats, Mask, Ints]:
            neighbors, distances = search.nearest(rows, rule.reference, _NEIGHBORS)
            ratios = rule.ratios_from(neighbors, distances)
            return ratios, rule.novelty(ratios), ratios > rule.threshold(self.s), neighbors

        return apply

    def _knn(self, search: Search) -> _Rule:
        reference = reference_rows(self)
        stored = read_genres(self.lib, self.tracks.ids[reference])
        genres = [stored.get(id_, []) for id_ in self.tracks.ids.tolist()]
        tagged = KnnRule(search, reference, genres).reference

        def apply(rows: Ints) -> tuple[Floats, Floats, Mask, Ints]:
            neighbors, _ = search.nearest(rows, tagged, max(self.k, _NEIGHBORS))
            voters = neighbors[:, : self.k]
            discord = disagreement(voters, genres)
            return discord, discord, discord > 0, neighbors

        return apply
