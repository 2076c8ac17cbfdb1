"""Does a track fit a list? A misfit above 1 says that it does not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.neighbors import directions, nearest, row_blocks, smallest, unit
from mixcore.playlist.pool import Pool
from mixcore.reject import RatioRule
from mixcore.search import Search
from mixcore.tags import UNKNOWN, alike

_SAMPLE = 400
_BACKGROUND = 2_000
_COMPANY = 5
# The cut-off lies this far along the way from close to unrelated: as the library's artists are
# close, and as a growing list's own artists are.
_REACH = 0.45
_LIST_REACH = 0.33
# In a finished list, an outlier also lies this many deviations above the members' mean.
_DEVIATIONS = 1.2


@dataclass(frozen=True)
class Yardstick:
    """How far a library's tracks are from the nearest by another artist, and from unrelated ones.

    The space favours the library's common styles, and its hub correction suits ranking. To see the
    gap around a rare style, `lens` evens the axes out halfway, and the correction is left off.
    """

    lens: Floats
    background: Floats
    close: float
    unrelated: float
    reach: float = _REACH

    @classmethod
    def fit(cls, pool: Pool) -> Self:
        """Measure a seeded sample, so that a style has the same width in a library of any size."""
        count = min(len(pool.points), _BACKGROUND)
        rows = np.random.default_rng(0).choice(len(pool.points), count, replace=False)
        background = directions(pool.points[rows])
        powers, axes = np.linalg.eigh(background.T @ background)
        lens = axes * (powers + 1e-3 * powers.mean()) ** -0.25
        background = unit(background @ lens)
        sample, artists = background[:_SAMPLE], pool.tags.artist[rows[:_SAMPLE]]
        if np.all(artists == artists[0]):
            artists = np.full_like(artists, UNKNOWN)
        unrelated = float(np.quantile(1 - sample @ sample.T, 0.75))
        return cls(lens, background, _closeness(sample, artists), unrelated)

    @property
    def cutoff(self) -> float:
        """The greatest gap within one style."""
        span = self.unrelated - self.close
        # Too little music may not tell close from unrelated.
        return self.close + self.reach * span if span > 1e-3 else np.inf

    def narrowed(self, points: Floats, artists: Ints) -> "Yardstick":
        """For a list whose artists are closer to each other than the library's usually are."""
        own = _closeness(self._seen(points[:_SAMPLE]), artists[:_SAMPLE])
        return replace(self, close=own, reach=_LIST_REACH) if own < self.close else self

    def misfit(self, points: Floats, company: Floats) -> Floats:
        """How far each point is from its nearest company."""
        return _apartness(self._seen(points), self._seen(company)) / self.cutoff

    def misfit_within(self, points: Floats) -> Floats:
        """For the members of a list: both far by the library's measure and far for this list.

        The first test alone would empty a mixed list, and the second would trim a pure one.
        """
        seen = self._seen(points)
        # A track's neighbours in the library tell its style more surely than it does alone.
        neighbors = self.background[_nearest(seen, self.background, _COMPANY + 1)[0]]
        apart = _apartness(unit(seen / _COMPANY + neighbors.mean(axis=1)))
        standing = (apart - apart.mean()) / (_DEVIATIONS * apart.std() or np.inf)
        return np.minimum(_apartness(seen) / self.cutoff, standing)

    def _seen(self, points: Floats) -> Floats:
        return unit(directions(points) @ self.lens)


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


def _apartness(seen: Floats, company: Floats | None = None) -> Floats:
    """The mean gap to the nearest of the company, or to the nearest others among themselves."""
    own = int(company is None)
    company = seen if company is None else company
    # In a short list a style may have few tracks.
    count = min(_COMPANY, (len(company) - own + 2) // 3)
    return _nearest(seen, company, count + own)[1][:, own:].mean(axis=1)


def _nearest(seen: Floats, among: Floats, count: int) -> tuple[Ints, Floats]:
    blocks = row_blocks(len(seen), len(among))
    rows, gaps = zip(*(smallest(1 - seen[b] @ among.T, count) for b in blocks), strict=True)
    return np.concatenate(rows), np.concatenate(gaps)


def _closeness(seen: Floats, artists: Ints) -> float:
    """The usual gap to the nearest track by another artist; infinite if there is only one."""
    gaps = np.where(alike(artists, artists), np.inf, 1 - seen @ seen.T)
    np.fill_diagonal(gaps, np.inf)
    return float(np.median(gaps.min(axis=1)))
