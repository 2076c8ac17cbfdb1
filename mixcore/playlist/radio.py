"""A walk without an end, which goes on from what has been played."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mixcore.arrays import Ints
from mixcore.playlist.candidates import Candidates
from mixcore.playlist.draft import Draft, Playlist
from mixcore.playlist.mix import mix
from mixcore.playlist.pool import Pool
from mixcore.playlist.rules import Rules
from mixcore.playlist.styles import find_styles

# Moods change, so only the latest likes and skips count.
_FEEDBACK_KEPT = 10
# When the music is used up, the walk chooses among this many of the oldest rows.
_FREED_AT_ONCE = 8


def continue_radio(
    pool: Pool,
    seeds: Ints,
    rules: Rules,
    *,
    played: Sequence[int] = (),
    liked: Sequence[int] = (),
    skipped: Sequence[int] = (),
) -> Playlist:
    """The next rows after those `played`. All three sequences have the oldest first.

    Likes and skips steer among the music that fits the seeds, and never beyond it. The list is
    short where that music runs out. The next time, what was played longest ago comes again, and
    what was skipped last of all. So the list is empty only if nothing in the pool fits.
    """
    rules = replace(rules, like=_latest(liked), dislike=_latest(skipped))
    playlist = mix(pool, seeds, rules, walk=True, after=played)
    if playlist.rows or not played:
        return playlist
    due = _in_turn(pool, seeds, rules, played, skipped)
    count = min(_FREED_AT_ONCE, max(len(due) // 4, 1))
    while True:
        freed = set(due[:count])
        rest = [row for row in played if row not in freed]
        playlist = mix(pool, seeds, rules, walk=True, after=rest)
        if playlist.rows or count >= len(due):
            return playlist
        count *= 2


def _in_turn(
    pool: Pool, seeds: Ints, rules: Rules, played: Sequence[int], skipped: Sequence[int]
) -> list[int]:
    """The played rows that fit the seeds, in the order in which they may come again."""
    last_played = {row: place for place, row in enumerate(played)}
    rows = np.array([row for row in last_played if pool.allowed[row]], dtype=int)
    draft, penalty = Draft(pool, rules, seeds), np.zeros(len(pool.points))
    styles = find_styles(pool.corpus, seeds)
    misfits = np.min(
        [Candidates(draft, style, penalty, None).judge(rows) for style in styles], axis=0
    )
    disliked = set(skipped)
    # The last one played goes last even so, lest it follow itself.
    return sorted(
        rows[draft.fits(misfits) | np.isin(rows, seeds)].tolist(),
        key=lambda row: (row == played[-1], row in disliked, last_played[row]),
    )


def _latest(feedback: Sequence[int]) -> Ints | None:
    return np.unique(feedback[-_FEEDBACK_KEPT:]) if feedback else None
