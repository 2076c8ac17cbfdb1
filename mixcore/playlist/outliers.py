"""Does a track fit a list? A misfit above 1 says that it does not."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.novelty.reject import RatioRule
from mixcore.playlist.modes import Proposal
from mixcore.playlist.pool import Pool
from mixcore.points import cosine_distances, directions, unit
from mixcore.search import Search, nearest
from mixcore.tags import UNKNOWN, alike

_SAMPLE = 400
_BACKGROUND = 2_000
_COMPANY = 5
# A style reaches this many times as far as the usual nearest track by another artist.
_REACH = 2.0
# Copies, or albums without an artist, would make that distance nearly nothing.
_LEAST_CUTOFF = 0.5
# Without the seed in the misfit, one stray that got in would vouch for the rest of its style.
_HOME_SHARE = 0.4
# The shortfall that counts as a misfit of 1, in standard deviations, and its share of the misfit.
_SHORTFALL = 0.36
_SHORTFALL_SHARE = 1 / 3
# In a finished list, an outlier also lies this many deviations above the members' mean.
_DEVIATIONS = 1.2
# Averaging a track with its neighbours narrows its gaps, so the cut-off narrows too.
_SMOOTHED_CUTOFF = 0.9


@dataclass(frozen=True)
class GapScale:
    """Measures gaps between points. `cutoff` is the greatest gap within one style.

    The space favours the library's common styles, and its hub factors suit ranking. To show the
    gap around a rare style, the axes are whitened halfway and the factors are left off.
    """

    whitening: Floats
    background: Floats
    cutoff: float

    @classmethod
    def fit(cls, pool: Pool) -> Self:
        """Measure a seeded sample, so that a style has the same width in a library of any size."""
        count = min(len(pool.points), _BACKGROUND)
        rows = np.random.default_rng(0).choice(len(pool.points), count, replace=False)
        background = directions(pool.points[rows])
        powers, axes = np.linalg.eigh(background.T @ background)
        whitening = axes * (powers + 1e-3 * powers.mean()) ** -0.25
        background = unit(background @ whitening)
        close = _closeness(background[:_SAMPLE], pool.tags.artist[rows[:_SAMPLE]])
        return cls(whitening, background, max(_REACH * close, _LEAST_CUTOFF))

    def misfit(self, points: Floats, company: Floats) -> Floats:
        """How far each point is from its nearest company."""
        return _apartness(self._whitened(points), self._whitened(company)) / self.cutoff

    def misfit_within(self, points: Floats) -> Floats:
        """For the members of a list: both far by the library's measure and far for this list.

        The first test alone would empty a mixed list, and the second would trim a pure one.
        """
        whitened = self._whitened(points)
        # A track's neighbours in the library tell its style more surely than it does alone.
        neighbors = self.background[_nearest(whitened, self.background, _COMPANY + 1)[0]]
        apart = _apartness(unit(whitened / _COMPANY + neighbors.mean(axis=1)))
        standing = (apart - apart.mean()) / (_DEVIATIONS * apart.std() or np.inf)
        return np.minimum(apart / (_SMOOTHED_CUTOFF * self.cutoff), standing)

    def _whitened(self, points: Floats) -> Floats:
        return unit(directions(points) @ self.whitening)


class Misfit:
    """The default judge of a growing list's candidates.

    Points are only directions from the library's centre. A seed far outside the library points the
    same way as the library's nearest edge, so a candidate is also asked how far out it lies.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._scale = GapScale.fit(pool)
        self._deviation = cache(pool.deviation)
        self._character = cache(self._character_around)

    def __call__(self, rows: Ints, proposal: Proposal) -> Floats:
        points = self._pool.points[rows]
        from_home = self._scale.misfit(points, proposal.home)
        if proposal.anchor is None:
            return from_home
        from_list = self._scale.misfit(points, self._pool.points[list(proposal.company)])
        apart = _HOME_SHARE * from_home + (1 - _HOME_SHARE) * from_list
        shortfall = self._shortfall(rows, proposal.anchor) / _SHORTFALL
        return (1 - _SHORTFALL_SHARE) * apart + _SHORTFALL_SHARE * shortfall

    def _shortfall(self, rows: Ints, anchor: int) -> Floats:
        """How much less than the anchor's neighbourhood each row has of what sets that apart."""
        character = self._character(anchor)
        lacking = character - np.array([self._deviation(row) for row in rows.tolist()])
        return lacking @ unit(character[None])[0]

    def _character_around(self, row: int) -> Floats:
        """Most of one track's deviation is its own. A mean over a few keeps what they share."""
        [around], _ = nearest(self._pool.points[[row]], self._pool.points, _COMPANY)
        return np.mean([self._deviation(near) for near in around.tolist()], axis=0)


def nothing_is_close(pool: Pool, rows: Ints, seeds: Ints) -> bool:
    """Is each of the rows far from every seed?"""
    closest = seeds[nearest(pool.points[rows], pool.points[seeds], 1)[0][:, 0]]
    scale = GapScale.fit(pool)
    pairs = zip(rows, closest, strict=True)
    return all(scale.misfit(pool.points[[a]], pool.points[[b]])[0] > 1 for a, b in pairs)


class RatioMisfit:
    """Flexer's ratio-reject with a list as the training set, as a share of its threshold."""

    def __init__(self, search: Search, members: Ints, s: float) -> None:
        self._rule = RatioRule.fit(search, members)
        self._threshold = max(self._rule.threshold(s), np.finfo(np.float32).eps.item())
        self._known: dict[int, float] = {}

    def __call__(self, rows: Ints) -> Floats:
        if new := [row for row in rows.tolist() if row not in self._known]:
            self._known.update(zip(new, self._rule.ratios(np.array(new)), strict=True))
        return np.array([self._known[row] for row in rows.tolist()]) / self._threshold


def _apartness(whitened: Floats, company: Floats | None = None) -> Floats:
    """The mean gap to the nearest of the company, or to the nearest others among themselves."""
    own = int(company is None)
    company = whitened if company is None else company
    # In a short list a style may have few tracks.
    count = min(_COMPANY, (len(company) - own + 2) // 3)
    return _nearest(whitened, company, count + own)[1][:, own:].mean(axis=1)


def _nearest(whitened: Floats, among: Floats, count: int) -> tuple[Ints, Floats]:
    return nearest(whitened, among, count, measure=cosine_distances)


def _closeness(whitened: Floats, artists: Ints) -> float:
    """The usual gap to the nearest track by another artist, or by the only one."""
    if np.all(artists == artists[0]):
        artists = np.full_like(artists, UNKNOWN)
    gaps = np.where(alike(artists, artists), np.inf, 1 - whitened @ whitened.T)
    np.fill_diagonal(gaps, np.inf)
    return float(np.median(gaps.min(axis=1)))
