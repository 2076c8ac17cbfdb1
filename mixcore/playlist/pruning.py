"""The outliers of a list that exists already."""

from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.errors import TooFewTracksError
from mixcore.playlist.outliers import GapScale, RatioMisfit
from mixcore.playlist.pool import Pool
from mixcore.playlist.programme import Refusal
from mixcore.playlist.sequencer import Rules, distance_from_unlike
from mixcore.search import Search


@dataclass(frozen=True)
class Assessment:
    """A member's distance to the nearest other, its misfit, and why it should go, if it should."""

    distance: float | None
    misfit: float
    reason: Refusal | None


def examine(pool: Pool, members: Ints, rules: Rules) -> list[Assessment]:
    """What the rules make of each member. Members are distinct rows."""
    if len(members) < 2:
        return [Assessment(None, 0.0, None)] * len(members)
    search = Search.of_points(pool.points, mixtures=pool.mixtures)
    reasons: list[Refusal | None] = [None] * len(members)
    if rules.unlike is not None:
        own = Search.of_points(pool.points).nearest(members, members, 1)[1][:, 0]
        unwanted = distance_from_unlike(pool, rules.unlike, pool.points[members]) < own
        reasons = [Refusal.UNLIKE if near else None for near in unwanted]
    tolerance = np.inf if rules.tolerance is None else rules.tolerance
    distances = search.nearest(members, members, 1)[1][:, 0].tolist()
    misfits = _misfits(pool, search, members, rules.ratio_s).tolist()
    return [
        Assessment(distance, misfit, Refusal.OUTLIER if misfit > tolerance else reason)
        for distance, misfit, reason in zip(distances, misfits, reasons, strict=True)
    ]


def _misfits(pool: Pool, search: Search, members: Ints, ratio_s: float | None) -> Floats:
    if ratio_s is None:
        return GapScale.fit(pool).misfit_within(pool.points[members])
    try:
        return RatioMisfit(search, members, ratio_s)(members)
    except TooFewTracksError:
        return np.zeros(len(members))
