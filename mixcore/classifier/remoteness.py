"""How far music lies from all the music that has a genre."""

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.points import cosine_distances, unit
from mixcore.search import look_up, nearest

_NEIGHBORS = 4
_SAMPLE = 4_000


class Remoteness:
    """The distance to the nearest tagged tracks, less the usual distance in that part of the space.

    That follows Flexer's ratio-reject. The usual distance is taken among all tracks, tagged or not,
    so a whole style without tags is remote, even if it lies right beside a tagged one.
    """

    def __init__(self, directions: Floats, owners: Ints, tagged: Mask) -> None:
        # The strongest axes would hide the difference between related styles: halve their lead.
        powers, axes = np.linalg.eigh(directions.T @ directions)
        self._directions = unit(directions @ (axes * np.maximum(powers, 1e-3) ** -0.25))
        self._owners = owners
        shuffled = np.random.default_rng(0).permutation(len(owners))
        self._any, self._tagged = shuffled[:_SAMPLE], shuffled[tagged[shuffled]][:_SAMPLE]
        self._usual = np.zeros(len(owners))
        self._usual[self._any] = self._nearest(self._any, owners[self._any], self._any)[1]

    def of(self, rows: Ints, passed_over: Ints) -> Floats:
        """`passed_over` has, for each track, the owner whose tags must not count."""
        _, gaps = self._nearest(rows, passed_over, self._tagged)
        neighbors, _ = self._nearest(rows, self._owners[rows], self._any)
        return gaps - self._usual[neighbors].mean(axis=1)

    def _nearest(self, rows: Ints, owners: Ints, among: Ints) -> tuple[Ints, Floats]:
        """Each track's nearest by other owners, and its mean distance to them."""
        queries, others = self._directions[rows], self._directions[among]
        apart = owners, self._owners[among]
        columns, gaps = nearest(queries, others, _NEIGHBORS, measure=cosine_distances, apart=apart)
        return look_up(among, columns), gaps.clip(max=2).mean(axis=1)
