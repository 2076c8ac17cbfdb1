"""Finds the chain of rows between two whose steps are shortest."""

from collections.abc import Sequence

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.playlist.spacing import Spacing
from mixcore.points import blend, distances, steps
from mixcore.search import row_batches, smallest

# Up to this many rows are all searched. Among more, a sample shows the way, and the search is
# repeated among the rows around the chain that it found.
_SEARCHED_WHOLE = 1_500
_SAMPLE = 500
_REFINEMENTS = 4
_STEPS_REFINED = 4
_AROUND_STEP = 200
_CORRIDOR_AROUND_STEP = 600
# Beside a bridge's longest step, one of this share of its length is not worth a place.
_TINY = 0.5


def step_costs(lengths: Floats) -> Floats:
    """A chain costs the sum of these, so its longest steps decide.

    A higher power would shorten the longest step a little more, but by ever longer detours.
    """
    return np.square(np.square(lengths))


def find_bridge(
    points: Floats, spacing: Spacing, among: Ints, before: Sequence[int], end: int, limit: int
) -> tuple[list[int], Ints]:
    """The rows between the last of `before` and `end`, and the rows in a corridor around them.

    The bridge has at most `limit` steps, and keeps every gap.
    """

    def bridge_through(rows: Ints, toll: float = 0) -> list[int]:
        rows = rows[spacing.crowding(rows, [end]) == 0]
        return _cheapest_chain(points, spacing, rows, before, end, limit, toll)

    def thinned(bridge: list[int]) -> list[int]:
        """Without the runs of tiny steps, which would spend the list's places in one spot."""
        longest = steps(points[[before[-1], *bridge, end]]).max(keepdims=True)
        return bridge_through(np.array(bridge, dtype=int), step_costs(_TINY * longest).item())

    if len(among) <= _SEARCHED_WHOLE:
        return thinned(bridge_through(among)), among
    sample = np.random.default_rng(0).choice(among, _SAMPLE, replace=False)
    bridge = bridge_through(sample)
    chain = points[[before[-1], *bridge, end]]
    corridor = rows_around(points, among, middles(chain), _CORRIDOR_AROUND_STEP)
    for _ in range(_REFINEMENTS):
        chain = points[[before[-1], *bridge, end]]
        longest = np.argsort(steps(chain))[-_STEPS_REFINED:]
        near = rows_around(points, corridor, middles(chain)[longest], _AROUND_STEP)
        coarser, bridge = bridge, bridge_through(np.union1d(near, bridge).astype(int))
        if bridge == coarser:
            break
    return thinned(bridge), corridor


def middles(chain: Floats) -> Floats:
    """The point halfway along each step of a chain of points."""
    return blend(chain, np.eye(len(chain) - 1, len(chain)) + np.eye(len(chain) - 1, len(chain), 1))


def rows_around(points: Floats, among: Ints, centres: Floats, count: int) -> Ints:
    """Those of some rows that are among the `count` nearest to any of the centres."""
    if len(among) <= count:
        return among
    # Copying most of a large library's points takes longer than measuring the rest too.
    most = 2 * len(among) > len(points)
    others = points if most else points[among]
    found = []
    for batch in row_batches(len(centres), len(others)):
        between = distances(centres[batch], others)
        found.append(smallest(between[:, among] if most else between, count)[0])
    return among[np.unique(np.concatenate(found))]


def _cheapest_chain(
    points: Floats,
    spacing: Spacing,
    rows: Ints,
    before: Sequence[int],
    end: int,
    limit: int,
    toll: float,
) -> list[int]:
    """Bellman and Ford's search, which adds one step a round. No step may break a gap.

    Each step after the first also costs `toll`.
    """
    nodes = np.append(rows, end)
    node_points = points[nodes]
    between = step_costs(distances(node_points, node_points)) + toll
    cheapest = np.full(len(nodes), np.inf, dtype=np.float32)
    best: list[int] = []
    # The chains that the last round improved, each after the rows that it must keep away from.
    lead = max(1, min(spacing.widest, len(before)))
    chains = np.array([before[-lead:]])
    onward = step_costs(distances(points[chains[:, -1]], node_points))
    for _ in range(limit):
        onward[spacing.blocked(chains, nodes)] = np.inf
        costs = onward.min(axis=0)
        if costs[-1] < cheapest[-1]:
            cheapest[-1], best = costs[-1], chains[onward[:, -1].argmin(), lead:].tolist()
        if not len(improved := np.flatnonzero(costs < np.minimum(cheapest, cheapest[-1]))):
            break
        cheapest[improved] = costs[improved]
        chains = np.column_stack([chains[onward[:, improved].argmin(axis=0)], nodes[improved]])
        onward = between[improved] + costs[improved, None]
    return best
