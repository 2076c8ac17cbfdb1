"""The outliers of a list that exists already."""

from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Ints
from mixcore.playlist.outliers import misfits_within, ratio_misfit
from mixcore.playlist.pool import Pool
from mixcore.playlist.rules import Refusal, Rules
from mixcore.playlist.styles import distance_from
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
    reasons: list[Refusal | None] = [None] * len(members)
    if rules.unlike is not None:
        own = Search.of_points(pool.points).nearest(members, members, 1)[1][:, 0]
        unwanted = distance_from(pool.corpus, rules.unlike, pool.points[members]) < own
        reasons = [Refusal.UNLIKE if near else None for near in unwanted]
    if rules.ratio_s is None:
        misfits = misfits_within(pool.corpus.scale, pool.points[members])
    else:
        misfits = ratio_misfit(pool, members, rules.ratio_s)(members)
    tolerance = np.inf if rules.tolerance is None else rules.tolerance
    search = Search.of_points(pool.points, mixtures=pool.mixtures)
    distances = search.nearest(members, members, 1)[1][:, 0].tolist()
    return [
        Assessment(distance, misfit, Refusal.OUTLIER if misfit > tolerance else reason)
        for distance, misfit, reason in zip(distances, misfits.tolist(), reasons, strict=True)
    ]
