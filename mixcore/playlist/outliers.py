"""Does a track fit a list? A misfit above 1 says that it does not."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.neighbors import directions, nearest, row_blocks, smallest
from mixcore.playlist.pool import Pool
from mixcore.reject import RatioRule
from mixcore.search import Search

_SAMPLE = 400
_COMPANY = 5
_REACH = 0.5
_DEVIATIONS = 1.2


@dataclass(frozen=True)
class Yardstick:
    """How far apart a library's close neighbours are, and how far its unrelated tracks.

    It measures without hub correction, which would shrink the gap around a rare style.
    """

    close: float
    unrelated: float

    @classmethod
    def fit(cls, points: Floats) -> Self:
        """Measure a seeded sample, so that a style has the same width in a library of any size."""
        count = min(len(points), _SAMPLE)
        sample = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
        between = _gaps(sample, sample)
        close = float(np.median(smallest(between, 3)[1][:, -1]))
        return cls(close, float(np.quantile(between, 0.75)))

    def misfit(self, points: Floats, company: Floats, *, members: bool = False) -> Floats:
        """How far each point is from its nearest company. `members`: it is among them itself."""
        k = _company_size(len(company) - members) + members
        blocks = row_blocks(len(points), len(company))
        gaps = np.concatenate([smallest(_gaps(points[b], company), k)[1] for b in blocks])
        span = self.unrelated - self.close
        if span <= 0:  # Too few tracks to tell close from unrelated.
            return np.zeros(len(points))
        return (gaps[:, int(members) :].mean(axis=1) - self.close) / (_REACH * span)

    def misfit_within(self, points: Floats) -> Floats:
        """For the members of a list: both far by the library's measure and far for this list.

        The first test alone would empty a mixed list, and the second would trim a pure one.
        """
        if len(points) < 3:
            return np.zeros(len(points))
        k = _company_size(len(points) - 1)
        apart = nearest(points, points, k + 1)[1][:, 1:].mean(axis=1)
        standing = (apart - apart.mean()) / (_DEVIATIONS * apart.std() or np.inf)
        return np.minimum(standing, self.misfit(points, points, members=True))


def nothing_is_close(pool: Pool, rows: Ints, seeds: Ints) -> bool:
    """Is each of the rows far from every seed?"""
    closest = nearest(pool.points[rows], pool.points[seeds], 1)[0][:, 0]
    yardstick = Yardstick.fit(pool.points)
    pairs = zip(rows, seeds[closest], strict=True)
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
