"""How far music lies outside a library, how unusual that is, and in what it differs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask, from_fields
from mixcore.errors import TooFewTracksError
from mixcore.novelty.calibration import Calibration
from mixcore.novelty.folds import FOLDS, tag_ranks
from mixcore.novelty.placer import TRAIT_COLUMNS, Placer, recordings_of
from mixcore.novelty.traits import USUAL_SHARES, differences
from mixcore.novelty.verdicts import DEFAULT_FALSE_ALARMS, Verdicts, outside
from mixcore.sampling import spread_sample
from mixcore.search import NO_TRACK, look_up, pairs_alike
from mixcore.tags import UNKNOWN, Tags, group_means, groups

# A neighbour is close if it is as near as the nearest is for this share of familiar tracks.
_CLOSE_SHARE = 0.8


@dataclass(frozen=True)
class Detector:
    """`usual` has the library's USUAL_SHARES of each trait, and `close` is a log distance."""

    placer: Placer
    calibration: Calibration
    usual: Floats
    close: Floats

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags, calibrating: Mask | None = None) -> Self:
        """Learn from a `spread_sample` of the reference, and calibrate on the tracks marked."""
        calibrating = np.ones(len(vectors), bool) if calibrating is None else calibrating
        if calibrating.sum() < FOLDS:
            raise TooFewTracksError(f"novelty needs at least {FOLDS} tracks to compare with")
        placer = Placer.fit(vectors, tags)
        rows = placer.place(vectors).astype(np.float32)
        known, familiar = _without_copies(rows, tags), np.flatnonzero(calibrating)
        familiar = familiar[_without_copies(rows[familiar], tags[familiar])]
        reference = rows[known], tags.album[known]
        rows, albums = rows[familiar], tags.album[familiar]
        members = groups(albums)
        log_scores, _, log_distances = placer.compare(rows, albums, reference, held=True)
        levels = placer.compare_albums(rows, albums, members, reference, log_scores, held=True)
        usual = np.quantile(rows[:, TRAIT_COLUMNS], USUAL_SHARES, axis=0)
        close = np.quantile(log_distances.min(axis=1), _CLOSE_SHARE, method="lower")
        return cls(placer, Calibration.fit(log_scores, members, levels), usual, np.array(close))

    def place(self, vectors: Floats) -> Floats:
        """A row of float16 for each track, which depends on no other of them."""
        return self.placer.place(vectors)

    def judge(
        self,
        rows: Floats,
        tags: Tags,
        reference_rows: Floats,
        reference_tags: Tags,
        *,
        always: Mask | None = None,
        false_alarms: float = DEFAULT_FALSE_ALARMS,
    ) -> Verdicts:
        """Score placed tracks against placed reference tracks of other albums.

        A large reference is sampled, as it was for the calibration, but keeps the rows `always`.
        """
        kept = spread_sample(reference_tags)
        if always is not None:
            kept = np.union1d(kept, np.flatnonzero(always))
        kept = kept[_without_copies(reference_rows[kept], reference_tags[kept])]
        rows = rows.astype(np.float32)
        reference = reference_rows[kept].astype(np.float32), reference_tags.album[kept]
        apart = _albums_of_originals(rows, tags.album, *reference)
        members, traits = groups(tags.album), rows[:, TRAIT_COLUMNS]
        log_scores, found, log_distances = self.placer.compare(rows, apart, reference)
        levels = self.placer.compare_albums(rows, apart, members, reference, log_scores)
        novelty = self.calibration.novelty(log_scores)
        album_novelty = self.calibration.novelty(levels, np.bincount(members))[members]
        return Verdicts(
            score=np.exp(log_scores),
            novelty=novelty,
            outside=outside(novelty, false_alarms),
            album_score=np.exp(levels)[members],
            album_novelty=album_novelty,
            album_outside=outside(album_novelty, false_alarms),
            neighbors=look_up(kept, found),
            close=(log_distances <= self.close) & (found != NO_TRACK),
            difference=differences(traits, self.usual),
            album_difference=differences(group_means(traits, members), self.usual)[members],
        )

    def to_arrays(self) -> dict[str, Any]:
        own = {"usual": self.usual, "close": self.close}
        return self.placer.to_arrays() | vars(self.calibration) | own

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        calibration = from_fields(Calibration, arrays)
        return cls(Placer.from_arrays(arrays), calibration, arrays["usual"], arrays["close"])


def _without_copies(rows: Floats, tags: Tags) -> Ints:
    """The rows, in order, but only the best tagged of each recording."""
    order = np.argsort(tag_ranks(tags))
    return np.sort(order[np.unique(groups(recordings_of(rows))[order], return_index=True)[1]])


def _albums_of_originals(rows: Floats, albums: Ints, reference: Floats, theirs: Ints) -> Ints:
    """A copy whose album the reference lacks is on its original's, which cannot vouch for it."""
    copies, originals = pairs_alike(recordings_of(rows), recordings_of(reference))
    moved = albums.copy()
    moved[copies] = theirs[originals]
    return np.where(np.isin(albums, theirs[theirs != UNKNOWN]), albums, moved)
