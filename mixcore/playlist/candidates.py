"""The rows that fit one style of the seeds, found as a list needs them."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.likelihood import SHORTLIST
from mixcore.playlist.draft import Draft
from mixcore.playlist.outliers import Judge, StyleMisfit
from mixcore.playlist.pool import Corpus
from mixcore.playlist.styles import Style
from mixcore.points import distances
from mixcore.search import NO_TRACK, nearest, smallest

# A place is filled from among this many rows, so it takes the same time in a list of any length.
_CHOICE = 48
_JUDGED_AT_ONCE = 96
_LIKELIHOOD_SEEDS = 3
# Ranking by neighbours makes lists from an artist about 2 points purer in benchmarks/playlists.py.
_RERANKED, _NEIGHBORS, _ROUNDS, _OWN_SHARE = 200, 10, 3, 0.2


class Candidates:
    """`costs` has each row's distance from the style, plus `penalty`.

    Where the pool has nothing like the seeds, the style `is_far`, and rows need only fit the
    nearest that it has.
    """

    def __init__(self, draft: Draft, style: Style, penalty: Floats, judge: Judge | None) -> None:
        self._draft, self.style = draft, style
        pool = draft.pool
        self.distances = distances(style.centre, pool.points)[0]
        self.judge = judge or StyleMisfit(pool, style.centre, _lowest(self.distances))
        away = self.distances.copy()
        away[style.seeds] = style.from_others  # Or a list would give its own seeds back.
        self.costs = np.where(pool.allowed, away + penalty, np.inf)
        if len(style.seeds) > 1:
            _rank_by_neighbors(pool.corpus, self.costs)
        everything = np.arange(len(self.costs))
        sources = style.seeds[:_LIKELIHOOD_SEEDS]
        self.costs = pool.by_likelihood(sources, everything, self.costs, SHORTLIST)
        self.is_far = False
        if not judge and not pool.allowed[style.seeds].any():
            self._fall_back_on(_lowest(self.costs, 1))
        self.outliers: dict[int, float] = {}
        self._unjudged: Ints = np.flatnonzero((self.costs < np.inf) & draft.available)
        self._fitting: Ints = self._unjudged[:0]

    def best(self, before: list[int], *, crowded: bool) -> Ints:
        """The best rows that keep their gaps after these, or else the least `crowded` ones."""
        draft = self._draft
        self._fitting = self._fitting[draft.available[self._fitting]]
        while len(self._fitting) < _CHOICE and len(self._unjudged):
            self._judge_some(self._unjudged)
        if len(rows := self._spaced(self._fitting[:_CHOICE], before)):
            return rows
        if crowded and len(self._fitting):
            crowding = draft.spacing.crowding(self._fitting, before)
            return self._fitting[crowding == crowding.min()][:_CHOICE]
        # One artist may have thousands of tracks that are nearer than anybody else's.
        while not len(rows := self._spaced(self._fitting, before)):
            if not len(others := self._spaced(self._unjudged, before)):
                break
            self._judge_some(others)
        return rows[:_CHOICE]

    def _fall_back_on(self, closest: Ints) -> None:
        pool = self._draft.pool
        if len(closest) and self.judge(closest)[0] > 1:
            self.is_far, centre = True, pool.points[closest]
            self.judge = StyleMisfit(pool, centre, _lowest(distances(centre, pool.points)[0]))

    def _spaced(self, rows: Ints, before: list[int]) -> Ints:
        return rows[self._draft.spacing.crowding(rows, before) == 0]

    def _judge_some(self, among: Ints) -> None:
        """Judge the nearest of some unjudged rows. If none fits, give up on all beyond."""
        draft = self._draft
        rows = among[_lowest(self.costs[among], _JUDGED_AT_ONCE)]
        self._unjudged = np.delete(self._unjudged, np.searchsorted(self._unjudged, rows))
        if not len(rows := rows[draft.available[rows]]):
            return
        misfits = self.judge(rows)
        fits = draft.fits(misfits)
        if not fits.any():
            self._unjudged = self._unjudged[self.costs[self._unjudged] < self.costs[rows[0]]]
        fitting = np.append(self._fitting, rows[fits])
        self._fitting = fitting[np.argsort(self.costs[fitting], kind="stable")]
        self.outliers.update(zip(rows[~fits].tolist(), misfits[~fits].tolist(), strict=True))


def _rank_by_neighbors(corpus: Corpus, costs: Floats) -> None:
    """Deal the lowest costs out again, to the rows whose own neighbours have low costs too.

    A row can be near a style's centre by chance. One that is of the style lies among others of it.
    """
    rows = _lowest(costs, _RERANKED)
    points, artists = corpus.points[rows], corpus.artists[rows] + 1
    neighbors, _ = nearest(points, points, _NEIGHBORS, apart=(artists, artists))
    neighbors = np.where(neighbors == NO_TRACK, np.arange(len(rows))[:, None], neighbors)
    own = smoothed = costs[rows]
    for _ in range(_ROUNDS if len(rows) else 0):
        smoothed = _OWN_SHARE * own + (1 - _OWN_SHARE) * smoothed[neighbors].mean(axis=1)
    costs[rows[np.argsort(smoothed, kind="stable")]] = own


def _lowest(values: Floats, count: int = _CHOICE) -> Ints:
    """The places of the lowest finite values, in order."""
    [places], [found] = smallest(values[None], count)
    return places[found < np.inf]
