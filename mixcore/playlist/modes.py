"""The modes. Each says what it would like next, and leaves every rule to the sequencer."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.likelihood import likelihood_distances
from mixcore.playlist.pool import Pool, Track
from mixcore.playlist.programme import Length
from mixcore.points import blend, directions, distances
from mixcore.search import nearest, smallest

# The cost of a row that was asked for by name.
NAMED = -np.inf
MOST_SEEDS = 32
# The share of a step's cost that is the distance from the track before.
_WALK_STRIDE = 0.75
_PATH_STRIDE = 0.3
_DETOURS = 5
# A step takes one track, so the likelihood distance need not order as many as for a seed.
_STEP_SHORTLIST = 30
# The price of going past a bound, per unit of distance.
_HARD = 4


@dataclass(frozen=True)
class Pick:
    """A place in the list: the row, its tracks, and the seed that it was chosen for."""

    row: int
    tracks: Sequence[Track]
    seed: int


@dataclass(frozen=True)
class Proposal:
    """A cost for every row, and what the chosen one has to fit.

    That is the points in `home`, and the rows of the list that have gathered around its `anchor`.
    """

    costs: Floats
    seed: int
    home: Floats
    anchor: int | None = None
    company: Sequence[int] = ()


def places_in(length: Length, pool: Pool, seeds: Ints) -> int:
    """About how many rows a list will have, if they are as long as its seeds."""
    by_time = math.inf
    if length.seconds < math.inf:
        seconds = [sum(track.seconds for track in pool.tracks(row)) for row in seeds[:5]]
        by_time = length.seconds / max(max(seconds), 1)
    return max(1, round(min(length.count, by_time, len(pool.points))))


class Near:
    """The seeds take turns, so that each style among them gets music of its own."""

    is_ordered = False
    finale: int | None = None

    def __init__(self, pool: Pool, seeds: Ints, places: int) -> None:
        self.pool = pool
        self._all_seeds = seeds
        self.seeds = self._steering(seeds, places)
        # A few seeds are played themselves. Many would leave no room for other music.
        self.plays_seeds = len(seeds) <= max(1, places // 4)
        self._from_seed = cache(pool.distances_from)
        self._stand_in = cache(pool.stand_in)
        self._from_last = lru_cache(1)(partial(pool.distances_from, shortlist=_STEP_SHORTLIST))

    def proposals(self, picks: Sequence[Pick], progress: float) -> Iterator[Proposal]:
        """What could come next, best first. `progress` is 0 at the first place, 1 at the last."""
        turns = Counter(pick.seed for pick in picks)
        for seed in sorted(self.seeds, key=turns.__getitem__):
            yield self._proposal(seed, self._from_seed(seed).copy(), picks)

    def distances_to_seeds(self, rows: Sequence[int]) -> Floats:
        """Each row's distance to the nearest seed. By likelihood, the nearest that steers."""
        chosen = np.array(rows, dtype=int)
        if read := self.pool.mixtures:
            return likelihood_distances(read(chosen), read(np.array(self.seeds))).min(axis=1)
        return nearest(self.pool.points[chosen], self.pool.points[self._all_seeds], 1)[1][:, 0]

    def _steering(self, seeds: Ints, places: int) -> list[int]:
        return self.pool.representatives(seeds, min(places, MOST_SEEDS))

    def _proposal(self, seed: int, costs: Floats, picks: Sequence[Pick]) -> Proposal:
        costs[seed] = NAMED if self.plays_seeds else np.inf
        home = [seed, self._stand_in(seed)]
        company = {*home, *(pick.row for pick in picks if pick.seed == seed)}
        return Proposal(costs, seed, self.pool.points[home], home[-1], sorted(company))


class Walk(Near):
    """Each track follows from the last, within the neighbourhood of one seed after another."""

    is_ordered = True

    def __init__(self, pool: Pool, seeds: Ints, places: int) -> None:
        super().__init__(pool, seeds, places)
        self._neighborhood = 40 + 3 * places // len(self.seeds)
        self._tether = cache(self._tether_costs)

    def proposals(self, picks: Sequence[Pick], progress: float) -> Iterator[Proposal]:
        leg = min(int(progress * len(self.seeds)), len(self.seeds) - 1)
        for seed in self.seeds[leg:] + self.seeds[:leg]:
            step = self._from_last(picks[-1].row) if picks else self._from_seed(seed)
            yield self._proposal(seed, _WALK_STRIDE * step + self._tether(seed), picks)

    def _steering(self, seeds: Ints, places: int) -> list[int]:
        """In an order that goes on to the nearest seed each time."""
        first, *left = super()._steering(seeds, max(places // 2, min(places, 4)))
        tour = [first]
        while left:
            onward = distances(self.pool.points[tour[-1:]], self.pool.points[left])
            tour.append(left.pop(int(onward.argmin())))
        return tour

    def _tether_costs(self, seed: int) -> Floats:
        """A light pull toward the seed, and a hard one beyond its neighbourhood."""
        away = self._from_seed(seed)
        inside = smallest(away[None, self.pool.allowed], self._neighborhood)[1]
        return (1 - _WALK_STRIDE) * away + _HARD * np.maximum(away - inside.max(initial=0), 0)


class Path(Near):
    """Even steps from the most central seed to the most central track of the destination."""

    is_ordered = True

    def __init__(self, pool: Pool, seeds: Ints, destination: Ints) -> None:
        super().__init__(pool, seeds, 1)
        self.ends = [
            pool.stand_in(row) for row in self.seeds + pool.representatives(destination, 1)
        ]
        self.finale = self.ends[1]
        start, end = directions(pool.points[self.ends])
        self._angle = np.arccos(np.clip(start @ end, -0.999, 0.999))
        self._to_end = pool.distances_from(self.finale)

    def proposals(self, picks: Sequence[Pick], progress: float) -> Iterator[Proposal]:
        """Where the library has nothing, the path goes on to where it has."""
        for share in np.unique(np.linspace(progress, 1, _DETOURS + 1)):
            weights = np.sin(self._angle * np.array([[1 - share, share]], dtype=np.float32))
            waypoint = blend(self.pool.points[self.ends], weights)
            costs = distances(waypoint, self.pool.points)[0]
            if picks:
                step = self._from_last(picks[-1].row)
                # Neither this step nor the final one should be as long as the direct jump.
                longest = np.maximum(step, progress * self._to_end)
                excess = np.maximum(longest - 0.9 * self._to_end[self.ends[0]], 0)
                costs += _PATH_STRIDE * (step - costs) + _HARD * excess
            else:
                costs[self.ends[0]] = NAMED
            home = np.vstack([waypoint, self.pool.points[[pick.row for pick in picks[-1:]]]])
            yield Proposal(costs, self.seeds[0], home)
