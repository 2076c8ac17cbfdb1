"""Does a track fit a list? A misfit above 1 says that it does not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.neighbors import directions, nearest, row_blocks, smallest
from mixcore.playlist.pool import Pool
from mixcore.reject import RatioRule
from mixcore.search import Search
from mixcore.tags import UNKNOWN, groups

_SAMPLE = 400
_COMPANY = 5
# A misfit of 1 lies this far along the way from close to unrelated.
_REACH = 0.42
# In a finished list, it also lies this many deviations above the members' mean.
_DEVIATIONS = 1.2


@dataclass(frozen=True)
class Yardstick:
    """How far a library's tracks are from the nearest by another artist, and from unrelated ones.

    It measures without hub correction, which would shrink the gap around a rare style.
    """

    close: float
    unrelated: float

    @classmethod
    def fit(cls, pool: Pool) -> Self:
        """Measure a seeded sample, so that a style has the same width in a library of any size."""
        count = min(len(pool.points), _SAMPLE)
        rows = np.random.default_rng(0).choice(len(pool.points), count, replace=False)
        sample = pool.points[rows]
        unrelated = float(np.quantile(_gaps(sample, sample), 0.75))
        artists = pool.tags.artist[rows]
        if np.all(artists == artists[0]):
            artists = np.full(count, UNKNOWN)
        return cls(_closeness(sample, artists), unrelated)

    def narrowed(self, points: Floats, artists: Ints) -> "Yardstick":
        """For a list whose artists are closer to each other than the library's usually are."""
        return replace(self, close=min(self.close, _closeness(points[:_SAMPLE], artists[:_SAMPLE])))

    def misfit(self, points: Floats, company: Floats, *, members: bool = False) -> Floats:
        """How far each point is from its nearest company. `members`: it is among them itself."""
        span = self.unrelated - self.close
        if span <= 0:  # Too little music to tell close from unrelated.
            return np.zeros(len(points))
        k = _company_size(len(company) - members) + members
        blocks = row_blocks(len(points), len(company))
        gaps = np.concatenate([smallest(_gaps(points[b], company), k)[1] for b in blocks])
        return (gaps[:, int(members) :].mean(axis=1) - self.close) / (_REACH * span)

    def misfit_within(self, points: Floats) -> Floats:
        """For the members of a list: both far by the library's measure and far for this list.

        The first test alone would empty a mixed list, and the second would trim a pure one.
        """
        misfit = self.misfit(points, points, members=True)
        return np.minimum(misfit, (misfit - misfit.mean()) / (_DEVIATIONS * misfit.std() or np.inf))


def nothing_is_close(pool: Pool, rows: Ints, seeds: Ints) -> bool:
    """Is each of the rows far from every seed?"""
    closest = seeds[nearest(pool.points[rows], pool.points[seeds], 1)[0][:, 0]]
    yardstick = Yardstick.fit(pool)
    pairs = zip(rows, closest, strict=True)
    return all(yardstick.misfit(pool.points[[a]], pool.points[[b]])[0] > 1 for a, b in pairs)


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


def _company_size(others: int) -> int:
    """In a short list a style may have few tracks."""
    return min(_COMPANY, (others + 2) // 3)


def _gaps(a: Floats, b: Floats) -> Floats:
    return 1 - directions(a) @ directions(b).T


def _closeness(points: Floats, artists: Ints) -> float:
    """The usual gap to the nearest track by another artist; infinite if there is only one."""
    artists = groups(artists)
    gaps = np.where(artists[:, None] == artists, np.inf, _gaps(points, points))
    return float(np.median(gaps.min(axis=1)))
