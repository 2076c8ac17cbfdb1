"""Does a row fit a list? A misfit above 1 says that it does not."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.errors import TooFewTracksError
from mixcore.novelty.reject import RatioRule
from mixcore.playlist.pool import Pool
from mixcore.playlist.scale import Scale
from mixcore.points import cosine_distances, unit
from mixcore.search import Search, nearest

# Gives the misfit of each of some rows.
Judge = Callable[[Ints], Floats]

_NEIGHBORS = 5
# What one width of a style, and a shortfall of one standard deviation, add to a misfit. They
# keep nine lists in ten full in a library of one genre: see benchmarks/playlists.py.
_PER_WIDTH = 0.51
_PER_SHORTFALL = 0.7
# Within this many widths a shortfall hardly ever decides, so no model is read to measure it.
_SURELY_CLOSE = 0.65
# In a finished list, an outlier also lies this many deviations above the members' mean.
_DEVIATIONS = 1.2
# Averaging a track with its neighbours brings tracks closer, so a style is narrower too.
_SMOOTHED_WIDTH = 0.9


class StyleMisfit:
    """The default judge: how far a row is from a style's centre, and what it lacks of the style.

    Points are only directions from the library's centre. A seed far outside the library points the
    same way as the library's nearest edge, so a row is also asked how far out it lies.
    `typical` has the rows that are nearest to the centre, in order.
    """

    def __init__(self, pool: Pool, centre: Floats, typical: Ints) -> None:
        self._pool, self._centre, self._typical = pool, centre, typical[:_NEIGHBORS]

    def __call__(self, rows: Ints) -> Floats:
        widths = self._pool.corpus.scale.between(self._centre, self._pool.points[rows])[0]
        misfits = _PER_WIDTH * widths
        if (doubtful := widths > _SURELY_CLOSE).any():
            lacking = self._deviation - self._pool.deviations(rows[doubtful])
            misfits[doubtful] += _PER_SHORTFALL * lacking @ unit(self._deviation[None])[0]
        return misfits

    @cached_property
    def _deviation(self) -> Floats:
        """What sets the style apart from the library: the part that its typical rows share."""
        return self._pool.deviations(self._typical).mean(axis=0)


def no_misfit(rows: Ints) -> Floats:
    """The judge that everything fits."""
    return np.zeros(len(rows))


def ratio_misfit(pool: Pool, members: Ints, s: float) -> Judge:
    """Flexer's ratio-reject with a list as the training set, as a share of its threshold."""
    try:
        rule = RatioRule.fit(Search.of_points(pool.points, mixtures=pool.mixtures), members)
    except TooFewTracksError:
        return no_misfit
    threshold = max(rule.threshold(s), np.finfo(np.float32).eps.item())
    return lambda rows: rule.ratios(rows) / threshold


def misfits_within(scale: Scale, points: Floats) -> Floats:
    """For the members of a list: both far by the library's measure and far for this list.

    The first test alone would empty a mixed list, and the second would trim a pure one.
    """
    whitened = scale.whitened(points)
    # A track's neighbours in the library tell its style more surely than it does alone.
    around, _ = nearest(whitened, scale.sample, _NEIGHBORS + 1, measure=cosine_distances)
    smoothed = unit(whitened / _NEIGHBORS + scale.sample[around].mean(axis=1))
    count = min(_NEIGHBORS, (len(points) + 1) // 3)  # In a short list a style may have few tracks.
    apart = nearest(smoothed, smoothed, count + 1, measure=cosine_distances)[1][:, 1:].mean(axis=1)
    standing = (apart - apart.mean()) / (_DEVIATIONS * apart.std() or np.inf)
    return np.minimum(apart / (_SMOOTHED_WIDTH * scale.width), standing)
