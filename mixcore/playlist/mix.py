"""Lists of the music around some seeds: nearest first, or as a walk."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.likelihood import likelihood_distances
from mixcore.playlist.candidates import Candidates
from mixcore.playlist.draft import Draft, Playlist, bias
from mixcore.playlist.outliers import Judge, no_misfit, ratio_misfit
from mixcore.playlist.pool import Pool
from mixcore.playlist.rules import Rules
from mixcore.playlist.spacing import spread
from mixcore.playlist.styles import Style, find_styles, tour
from mixcore.points import distances
from mixcore.search import nearest

# The share of a walk's cost that is the distance from the track before.
_STRIDE = 0.75
# A step takes one track, so the likelihood distance need not order as many as for a seed.
_STEP_SHORTLIST = 30
_LIKELIHOOD_SEEDS = 32
# A track replaces a missing one only if it is at most this many times as far as the list reached.
_REPLACEMENT_REACH = 1.15
_OUTLIERS_NOTED = 10
# A list that continues turns to the style that is furthest behind its share of so many tracks,
# once that leads the present style by a few.
_RECENT, _LEAD = 20, 4


def mix(
    pool: Pool,
    seeds: Ints,
    rules: Rules,
    *,
    weights: Floats | None = None,
    walk: bool = False,
    after: Sequence[int] = (),
) -> Playlist:
    """A list in which each style among the seeds has room in proportion to its weight.

    On a `walk`, each track follows from the last, through one style after another. The list
    continues from the rows in `after`: it keeps its gaps toward them, and repeats none.
    """
    styles = find_styles(pool.corpus, seeds, weights)
    styles = tour(styles) if walk else styles
    judge: Judge | None = None if rules.tolerance is not None else no_misfit
    if not judge and rules.ratio_s is not None:
        unjudged = mix(pool, seeds, replace(rules, tolerance=None), weights=weights, walk=walk)
        members = np.union1d(unjudged.rows, [style.seeds[0] for style in styles]).astype(int)
        judge = ratio_misfit(pool, members, rules.ratio_s)

    def start(pool: Pool, rules: Rules) -> _Mix:
        return _Mix(Draft(pool, rules, seeds, after), seeds, styles, judge, walk, after)

    if after or rules.keep_missing or rules.tolerance is None:
        return start(pool, rules).build()
    # With a disk offline, the nearest files that are left may be nothing like the seeds. So the
    # list that a complete library would give decides how far this one may reach: the more of it is
    # missing, the less far.
    complete = start(pool, replace(rules, keep_missing=True))
    playlist = complete.build()
    if all(present := [not track.missing for row in playlist.tracks for track in row]):
        return playlist
    allowed = pool.allowed & complete.reach(fmean(present))
    return start(replace(pool, allowed=allowed), rules).build()


def plays_seeds(seeds: int, places: float) -> bool:
    """A few seeds are played themselves. Many would leave no room for other music."""
    return seeds <= max(1, places // 4)


def distances_to_seeds(pool: Pool, rows: Sequence[int], seeds: Ints) -> Floats:
    """Each row's distance to the nearest seed. By likelihood, to the nearest of a few."""
    chosen = np.array(rows, dtype=int)
    if read := pool.mixtures:
        few = seeds[:: -(-len(seeds) // _LIKELIHOOD_SEEDS)]
        return likelihood_distances(read(chosen), read(few)).min(axis=1)
    return nearest(pool.points[chosen], pool.points[seeds], 1)[1][:, 0]


def _claim(shares: Floats, had: Ints) -> Floats:
    """A style's claim to one more place, by Sainte-Laguë's method for the seats of a parliament.

    The first place takes a whole place's share and not half, so that an odd seed gets none.
    """
    return shares / np.maximum(2 * had + 1, 2)


def _apportion(shares: Floats, places: int) -> Ints:
    """How many of the places go to each style."""
    claims = _claim(shares[:, None], np.arange(places))
    winners = np.argsort(-claims, axis=None, kind="stable")[:places] // places
    return np.bincount(winners, minlength=len(shares))


class _Mix:
    def __init__(
        self,
        draft: Draft,
        seeds: Ints,
        styles: list[Style],
        judge: Judge | None,
        walk: bool,
        after: Sequence[int],
    ) -> None:
        self.draft, self.walk = draft, walk
        self.bias = bias(draft.pool, draft.rules)
        self.sources = [Candidates(draft, style, self.bias, judge) for style in styles]
        self.shares = np.array([style.share for style in styles])
        self.leg_ends = np.cumsum(_apportion(self.shares, draft.places)) / draft.places
        plays = plays_seeds(len(seeds), draft.places)
        self.named = [style.seeds if plays else seeds[:0] for style in styles]
        self.chosen: list[list[int]] = [[] for _ in styles]
        self.order, self.start = list(after), len(after)

    def build(self) -> Playlist:
        draft = self.draft
        while not draft.contents.is_full and self._fill_a_place():
            pass
        rows = self.order[self.start :] + draft.take_put_off()
        if not self.walk:
            tags = draft.pool.corpus.tags[np.array(rows, dtype=int)]
            rows = [rows[i] for i in spread(tags, draft.rules.artist_gap, draft.rules.album_gap)]
        self._note_outliers()
        return replace(draft.playlist(rows), is_far=all(source.is_far for source in self.sources))

    def reach(self, present: float) -> Mask:
        """The chosen rows, and those about as near to a style as this share of them."""
        found = np.zeros(len(self.bias), dtype=bool)
        for source, chosen in zip(self.sources, self.chosen, strict=True):
            if chosen:
                limit = _REPLACEMENT_REACH * np.quantile(source.distances[chosen], present)
                found |= source.distances <= limit
                found[chosen] = True
        return found

    def _fill_a_place(self) -> bool:
        """A gap gives way only when no style has a row that keeps it."""
        return any(
            self._take_for(style, crowded) for crowded in (False, True) for style in self._turns()
        )

    def _turns(self) -> list[int]:
        """The styles, beginning with the one whose turn it is."""
        if self.start:
            recent = self.order[-_RECENT:]
            heard = np.argmin([source.distances[recent] for source in self.sources], axis=0)
            behind = self.shares * len(recent) - np.bincount(heard, minlength=len(self.shares))
            behind[heard[-1]] += _LEAD
            return np.argsort(-behind, kind="stable").tolist()
        if self.walk:
            leg = np.searchsorted(self.leg_ends[:-1], self.draft.contents.progress, "right")
            return np.roll(np.arange(len(self.shares)), -leg).tolist()
        had = np.array([len(chosen) for chosen in self.chosen])
        return np.argsort(-_claim(self.shares, had), kind="stable").tolist()

    def _take_for(self, style: int, crowded: bool) -> bool:
        draft, source = self.draft, self.sources[style]
        if len(named := self.named[style]):
            named = self.named[style] = named[draft.available[named]]
            spaced = named[crowded | (draft.spacing.crowding(named, self.order) == 0)]
            if any(self._take(row, style, named=True) for row in spaced.tolist()):
                return True
        while not draft.contents.is_full and len(rows := source.best(self.order, crowded=crowded)):
            if any(self._take(row, style) for row in draft.ranked(rows, self._costs(source, rows))):
                return True
        return False

    def _take(self, row: int, style: int, *, named: bool = False) -> bool:
        if taken := self.draft.take(row, named=named):
            self.order.append(row)
            self.chosen[style].append(row)
        return taken

    def _costs(self, source: Candidates, rows: Ints) -> Floats:
        if not (self.walk and self.order):
            return source.costs[rows]
        pool, last = self.draft.pool, np.array(self.order[-1:])
        steps = distances(pool.points[last], pool.points[rows])[0]
        steps = pool.by_likelihood(last, rows, steps, _STEP_SHORTLIST) + self.bias[rows]
        return _STRIDE * steps + (1 - _STRIDE) * source.costs[rows]

    def _note_outliers(self) -> None:
        """Keep, of those that were judged, the nearest that the list would otherwise have had."""
        for source, chosen in zip(self.sources, self.chosen, strict=True):
            rows = sorted(source.outliers, key=source.distances.__getitem__)[:_OUTLIERS_NOTED]
            limit = (
                np.inf if self.draft.contents.is_short else source.distances[chosen].max(initial=0)
            )
            self.draft.outliers |= {
                r: source.outliers[r] for r in rows if source.distances[r] < limit
            }
