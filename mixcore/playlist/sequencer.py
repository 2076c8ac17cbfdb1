"""Turns a mode's proposals into a playlist that keeps every rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.errors import TooFewTracksError
from mixcore.playlist.modes import MOST_SEEDS, NAMED, Near, Pick, Proposal
from mixcore.playlist.outliers import Misfit, RatioMisfit
from mixcore.playlist.pool import Pool
from mixcore.playlist.programme import Length, Programme, Refusal
from mixcore.playlist.spacing import Spacing, spread
from mixcore.points import distances
from mixcore.search import Search, smallest

Judge = Callable[[Ints, Proposal], Floats]

_FIRST_LOOK = 96
_FIRST_JUDGED = 4
_PUSH = 0.6
_OUTLIERS_NOTED = 10


@dataclass(frozen=True)
class Rules:
    """`tolerance` is the greatest misfit allowed; None keeps outliers.

    `ratio_s` judges by ratio-reject in place of the default rule. `variety` is a random seed.
    """

    length: Length
    artist_gap: int = 0
    album_gap: int = 0
    tolerance: float | None = 1.0
    ratio_s: float | None = None
    unlike: Ints | None = None
    variety: int | None = None


@dataclass(frozen=True)
class Playlist:
    """`outliers` has the misfit of rows, and `refused` the reason of track ids, passed over."""

    picks: list[Pick]
    outliers: dict[int, float]
    refused: dict[int, Refusal]
    is_short: bool
    misses_time: bool


def sequence(mode: Near, rules: Rules) -> Playlist:
    """The playlist of a mode."""
    return _Sequencer(mode, rules, _judge(mode, rules)).run()


def distance_from_unlike(pool: Pool, unlike: Ints, points: Floats) -> Floats:
    """How far each point is from the nearest of the unwanted sounds."""
    unwanted = pool.points[pool.representatives(unlike, MOST_SEEDS)]
    return distances(unwanted, points).min(axis=0)


def _judge(mode: Near, rules: Rules) -> Judge:
    pool = mode.pool
    if rules.tolerance is None:
        return lambda rows, proposal: np.zeros(len(rows))
    if rules.ratio_s is None:
        return Misfit(pool)
    draft = sequence(mode, replace(rules, tolerance=None))
    members = np.unique([*mode.seeds, *(pick.row for pick in draft.picks)])
    try:
        search = Search.of_points(pool.points, mixtures=pool.mixtures)
        ratio = RatioMisfit(search, members, rules.ratio_s)
    except TooFewTracksError:
        return lambda rows, proposal: np.zeros(len(rows))
    return lambda rows, proposal: ratio(rows)


class _Sequencer:
    def __init__(self, mode: Near, rules: Rules, judge: Judge) -> None:
        self.mode, self.pool, self.rules, self.judge = mode, mode.pool, rules, judge
        self.programme = Programme(rules.length)
        self.spacing = Spacing(self.pool.tags, rules.artist_gap, rules.album_gap)
        self.available = self.pool.allowed.copy()
        self.picks: list[Pick] = []
        self.finale: Pick | None = None
        self.outliers: dict[int, float] = {}
        self.rng = None if rules.variety is None else np.random.default_rng(rules.variety)
        self.unlike_bonus: Floats | float = 0.0
        if rules.unlike is not None:
            self.unlike_bonus = _PUSH * distance_from_unlike(
                self.pool, rules.unlike, self.pool.points
            )

    def run(self) -> Playlist:
        self._extend()
        if self.mode.finale is not None and not self.programme.is_full:
            # The destination is booked early, so that no other copy of its song gets in.
            self.finale = self._take(self.mode.finale, self.mode.finale)
        while not self.programme.is_full and self._extend():
            pass
        picks = [*self.picks, self.finale] if self.finale else self.picks
        rows = np.array([pick.row for pick in picks], dtype=int)
        if not self.mode.is_ordered:
            order = spread(self.pool.tags[rows], self.rules.artist_gap, self.rules.album_gap)
            picks = [picks[place] for place in order]
        outliers = {row: misfit for row, misfit in self.outliers.items() if row not in rows}
        is_short = self.programme.places_left >= 1
        return Playlist(
            picks, outliers, self.programme.refused, is_short, self.programme.misses_time
        )

    def _extend(self) -> bool:
        """Fill one place. A gap gives way only when no proposal can be met within it."""
        places = len(self.picks) + self.programme.places_left + bool(self.finale)
        progress = min(len(self.picks) / max(places - 1, 1), 1)
        crowding = self.spacing.crowding()
        if self.finale:
            between = min(self.programme.places_left - 1, len(crowding))
            crowding = crowding + self.spacing.crowding_before(self.finale.row, int(between))
        for level in np.flatnonzero(np.bincount(crowding[self.available])):
            for proposal in self.mode.proposals(self.picks, progress):
                for row in self._candidates(proposal, self.available & (crowding == level)):
                    if pick := self._take(row, proposal.seed):
                        self.picks.append(pick)
                        self.spacing.place(row)
                        return True
                    if self.programme.is_full:
                        return False
        return False

    def _take(self, row: int, seed: int) -> Pick | None:
        if not self.available[row]:
            return None
        self.available[row] = False
        tracks = self.programme.admit(self.pool.tracks(row))
        return Pick(row, tracks, seed) if tracks else None

    def _candidates(self, proposal: Proposal, among: Mask) -> Iterator[int]:
        """The rows that fit, best first, until a whole block of them has none."""
        costs = np.where(among, proposal.costs - self.unlike_bonus, np.inf)
        for rows in _ranked_blocks(costs):
            if self.rng:  # The chance of coming first falls as 1 / rank.
                luck = np.where(costs[rows] == NAMED, 0, self.rng.exponential(size=len(rows)))
                rows = rows[np.argsort(luck * np.arange(1, len(rows) + 1), kind="stable")]
            passed_over = 0
            for row, misfit in self._judged(rows, proposal):
                if costs[row] == NAMED or misfit <= (self.rules.tolerance or 0):
                    yield row
                elif (passed_over := passed_over + 1) <= _OUTLIERS_NOTED:
                    self.outliers[row] = misfit
            if passed_over == len(rows):
                return

    def _judged(self, rows: Ints, proposal: Proposal) -> Iterator[tuple[int, float]]:
        """Judging reads models, and one of the first few rows usually takes the place."""
        for part in filter(len, np.split(rows, [_FIRST_JUDGED])):
            yield from zip(part.tolist(), self.judge(part, proposal).tolist(), strict=True)


def _ranked_blocks(costs: Floats) -> Iterator[Ints]:
    """The rows of less than infinite cost, in growing blocks. Most places need just the first."""
    total = int((costs < np.inf).sum())
    start, stop = 0, _FIRST_LOOK
    while start < total:
        yield smallest(costs[None], min(stop, total))[0][0, start:]
        start, stop = stop, 4 * stop
