"""Orders for a list whose tracks are already chosen."""

import math
from enum import StrEnum

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.playlist.spacing import spread
from mixcore.points import distances
from mixcore.tags import Tags

_LEAST_CORRELATION = 0.92
_MAX_PASSES = 20
_LEAST_GAIN = 1e-6
# A list is tried from about this many starts, divided by its length.
_EFFORT = 1_000


class Shape(StrEnum):
    """How the energy runs through a list."""

    RISING = "rising"
    FALLING = "falling"
    ARC = "arc"


def by_energy(energies: Floats, shape: Shape) -> Ints:
    """The order that gives these energies the shape. An arc peaks two thirds of the way in."""
    rising = np.argsort(energies, kind="stable")
    if shape is Shape.ARC:
        descent = np.arange(len(rising)) % 3 == 1
        return np.append(rising[~descent], rising[descent][::-1])
    return rising if shape is Shape.RISING else rising[::-1]


def spread_within_shape(tags: Tags, artist_gap: int, album_gap: int) -> list[int]:
    """As `spread`, but the gaps are halved until the new order still follows the given one."""
    while True:
        order = spread(tags, artist_gap, album_gap)
        if len(order) < 2 or np.corrcoef(order, range(len(order)))[0, 1] >= _LEAST_CORRELATION:
            return order
        artist_gap, album_gap = artist_gap // 2, album_gap // 2


def smoothest(points: Floats) -> Ints:
    """An order with a small sum of squared steps, and never a larger one than the given order.

    This is the travelling salesman's problem, attacked by 2-opt and by moving single points.
    """
    count = len(points)
    if count < 3:
        return np.arange(count)
    # A round trip through one more stop, which is next to everything, leaves both ends free.
    costs = np.pad(distances(points, points), (0, 1))
    costs *= costs
    firsts = range(0, count, math.ceil(count**2 / _EFFORT))
    trips = [np.r_[count, :count, count], *(_nearest_first(costs, first) for first in firsts)]

    def total(trip: Ints) -> float:
        return costs[trip[:-1], trip[1:]].sum()

    trips = sorted(trips, key=total)[: len(firsts)]
    for trip in trips:
        for _ in range(_MAX_PASSES):
            if not sum(_improve(costs, trip, place) for place in range(1, count + 1)):
                break
    trip = min(trips, key=total)
    order = trip[1:-1]
    return order if order[0] < order[-1] else order[::-1]


def _nearest_first(costs: Floats, first: int) -> Ints:
    """The round trip from the extra stop to `first` that then always goes on to the nearest."""
    trip = [len(costs) - 1, first]
    visited = np.zeros(len(costs), dtype=costs.dtype)
    visited[-1] = np.inf
    while len(trip) < len(costs):
        visited[trip[-1]] = np.inf
        trip.append(int((costs[trip[-1]] + visited).argmin()))
    return np.array([*trip, trip[0]])


def _improve(costs: Floats, trip: Ints, place: int) -> bool:
    """Reverse a stretch that begins or ends at this place, or move its stop, if either gains."""
    before, stop, after = trip[place - 1 : place + 2]
    starts, ends = trip[:-1], trip[1:]
    steps = costs[starts, ends]
    reversing = steps[place - 1] + steps - costs[before, starts] - costs[stop, ends]
    reversing[place - 1] = 0
    moving = steps[place - 1] + steps[place] - costs[before, after]
    moving = moving + steps - costs[stop, starts] - costs[stop, ends]
    moving[place - 1 : place + 1] = 0
    if reversing.max() > max(moving.max(), _LEAST_GAIN):
        first, last = sorted([place - 1, int(reversing.argmax())])
        trip[first + 1 : last + 1] = trip[last:first:-1]
    elif moving.max() > _LEAST_GAIN:
        step = int(moving.argmax())
        trip[:] = np.insert(np.delete(trip, place), step + (step < place), stop)
    else:
        return False
    return True
