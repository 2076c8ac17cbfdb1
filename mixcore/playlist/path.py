"""A list that leads from one sound to another, over a bridge of close tracks."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product, takewhile

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.playlist.bridges import find_bridge, middles, rows_around, step_costs
from mixcore.playlist.draft import Draft, Playlist, bias
from mixcore.playlist.outliers import Judge, no_misfit, ratio_misfit
from mixcore.playlist.pool import Pool
from mixcore.playlist.rules import Rules
from mixcore.playlist.styles import find_styles
from mixcore.points import distances, steps
from mixcore.search import smallest

Step = tuple[int, int]

# A step is a leap, and no part of a bridge, if it is this many of `Scale`'s widths long.
_LEAP = 1.1
# How many rows are tried for a stop: of those that were asked for, and then of their nearest.
_STOP_TRIES = 50, 5
# Filling up may make steps this many times as long as the bridge's longest, each in turn.
_SLACK = 1, 1.1, 1.25, 1.5, 2, math.inf
_SHORTEST_STEP = 1e-3
# How many rows are gathered around each step, and how many more for each place to fill.
_ROWS_PER_STEP, _ROWS_PER_PLACE = 48, 6
_JUDGED_AT_ONCE = 16
_LIKELIHOOD_SHORTLIST = 8
# With variety, a bridge is built from this share of the rows, drawn at random.
_VARIETY_KEEPS = 0.7


def path(
    pool: Pool, stops: Sequence[Ints], rules: Rules, *, weights: Floats | None = None
) -> Playlist:
    """A list through the most central row of each stop. `weights` are those of the first."""
    judge: Judge | None = None if rules.tolerance is not None else no_misfit
    if not judge and rules.ratio_s is not None:
        unjudged = path(pool, stops, replace(rules, tolerance=None), weights=weights)
        judge = ratio_misfit(pool, np.array(unjudged.rows), rules.ratio_s)
    return _Path(Draft(pool, rules, np.concatenate(stops)), judge).build(stops, weights)


class _Path:
    def __init__(self, draft: Draft, judge: Judge | None) -> None:
        self.draft, self.judge = draft, judge
        self.points = draft.pool.points
        if draft.rules.unlike is not None:  # A larger hub factor lengthens every step to a row.
            self.points = self.points.copy()
            self.points[:, -1] *= 1 + bias(draft.pool, draft.rules)
        self.order: list[int] = []
        self.bridge: list[int] = []  # The list before it is filled up.
        self.along: dict[int, float] = {}  # How far along the bridge each row of the list lies.
        self.corridor = np.zeros(len(self.points), dtype=bool)

    def build(self, stops: Sequence[Ints], weights: Floats | None) -> Playlist:
        # The stops are taken first, so that no copy of their songs gets in.
        found = [self._take_stop(rows, None if i else weights) for i, rows in enumerate(stops)]
        ends = [row for row in found if row is not None]
        self.order = ends[:1]
        for leg, end in enumerate(ends[1:], start=1):
            self._cross_to(end, share=1 / (len(ends) - leg))
        if len(ends) > 1:
            self._fill_up()
        return replace(self.draft.playlist(self.order), stops=found, leaps=self._leaps())

    def _leaps(self) -> list[int]:
        widths = self.draft.pool.corpus.scale.steps(self.points[self.order])
        return np.flatnonzero(widths > _LEAP).tolist()

    def _take_stop(self, rows: Ints, weights: Floats | None) -> int | None:
        """The most central of the rows that can be played, or else the nearest other."""
        draft = self.draft
        central = find_styles(draft.pool.corpus, rows, weights)[0].seeds
        for row in central[draft.available[central]][: _STOP_TRIES[0]].tolist():
            if draft.take(row, named=len(rows) == 1):
                return row
        away = distances(self.points[central[:1]], self.points)
        [near], _ = smallest(np.where(draft.available, away, np.inf), _STOP_TRIES[1])
        return next((row for row in near.tolist() if draft.take(row)), None)

    def _cross_to(self, end: int, share: float) -> None:
        """Add a bridge that takes at most this share of the room that is left, and then `end`."""
        draft, contents = self.draft, self.draft.contents
        room = math.floor(share * max(draft.places - contents.count, 0))
        seconds = contents.seconds + share * (contents.length.seconds - contents.seconds)
        while room:
            among = np.flatnonzero(draft.available)
            if draft.rng:
                among = among[draft.rng.random(len(among)) < _VARIETY_KEEPS]
            bridge, corridor = find_bridge(
                self.points, draft.spacing, among, self.order, end, room + 1
            )
            self.corridor[corridor] = True
            rows = np.array(bridge, dtype=int)
            if draft.discard_unplayable(rows):
                # A disk that is offline takes a whole neighbourhood with it.
                centres = middles(self.points[[self.order[-1], *bridge, end]])
                draft.discard_unplayable(
                    rows_around(self.points, corridor, centres, _ROWS_PER_STEP)
                )
            elif contents.seconds + draft.seconds(rows).sum() > seconds:
                room = len(bridge) - 1 if bridge else 0
            else:
                taken = list(takewhile(draft.take, bridge))
                self.order += taken
                room = 0 if taken == bridge or contents.is_full else room - len(taken)
        self.order.append(end)

    def _fill_up(self) -> None:
        """Split steps in two until the list is full, evenly along the way."""
        draft, bridge = self.draft, self.order.copy()
        self.bridge, self.along = bridge, {row: float(place) for place, row in enumerate(bridge)}
        longest = max(steps(self.points[bridge]).max(), _SHORTEST_STEP)
        # Where the list has to jump, it matters more that both sides get their places.
        slacks = _SLACK[1:] if self._leaps() else _SLACK
        centres = middles(self.points[bridge])
        count = _ROWS_PER_STEP + _ROWS_PER_PLACE * draft.places // len(centres)
        # A short list finds enough in the corridor, which spares it a search of the library.
        among = self.corridor | (self.corridor.sum() < _ROWS_PER_PLACE * draft.places)
        while not draft.contents.is_full:
            before = len(self.order)
            rows = rows_around(self.points, np.flatnonzero(draft.available & among), centres, count)
            points = self.points[rows]
            for crowded, slack in product((False, True), slacks):
                self._split_widest(partial(self._split, rows, points, slack * longest, crowded))
            if len(self.order) == before:
                return
            among, count = draft.available, 2 * count

    def _split_widest(self, split: Callable[[Step], int | None]) -> None:
        """Go on splitting the step that covers most of the way, of those that can be split."""
        along = self.along
        widest = sorted((along[a] - along[b], (a, b)) for a, b in pairwise(self.order))
        while widest and not self.draft.contents.is_full:
            _, (a, b) = heapq.heappop(widest)
            if (row := split((a, b))) is not None:
                along[row] = (along[a] + along[b]) / 2
                heapq.heappush(widest, (along[a] - along[row], (a, row)))
                heapq.heappush(widest, (along[row] - along[b], (row, b)))

    def _split(
        self, rows: Ints, points: Floats, longest: float, crowded: bool, step: Step
    ) -> int | None:
        """Put the best of the rows between two neighbours, if both steps can be short enough."""
        draft, place, ends = self.draft, self.order.index(step[1]), np.array(step)
        # Nearness to the bridge at this part of the way counts too, or one side of a leap could
        # take all the places.
        guide = self.bridge[round((self.along[step[0]] + self.along[step[1]]) / 2)]
        away = distances(self.points[[*step, guide]], points)
        near = np.flatnonzero(draft.available[rows] & (away[:2].max(axis=0) <= longest))
        rows, costs = rows[near], step_costs(away[:, near]).sum(axis=0)
        crowding = draft.spacing.crowding_at(rows, self.order, place)
        costs[crowding > (crowding.min() if crowded and len(rows) else 0)] = np.inf
        costs = draft.pool.by_likelihood(ends, rows, costs, _LIKELIHOOD_SHORTLIST)
        while np.isfinite(costs).any() and not draft.contents.is_full:
            [best], [lowest] = smallest(costs[None], min(_JUDGED_AT_ONCE, np.isfinite(costs).sum()))
            fits = self._fit(rows[best], ends)
            if not fits.any():
                break
            for row in draft.ranked(rows[best[fits]], lowest[fits], read_ahead=1):
                if draft.take(row):
                    self.order.insert(place, row)
                    return row
            costs[best] = np.inf
        return None

    def _fit(self, rows: Ints, neighbors: Ints) -> Mask:
        """Which of the rows fit either of their neighbours."""
        draft = self.draft
        if self.judge:
            misfits = self.judge(rows)
        else:
            scale = draft.pool.corpus.scale
            misfits = scale.between(self.points[neighbors], self.points[rows]).min(axis=0)
        fits = draft.fits(misfits)
        if not fits[0]:
            draft.outliers[int(rows[0])] = float(misfits[0])
        return fits
