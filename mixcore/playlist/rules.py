"""What a list must keep to, and the reasons for which a track is left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from mixcore.arrays import Ints
from mixcore.playlist.songs import Track

# Putting a list in order compares each of its tracks with every other.
MAX_TRACKS = 5_000


@dataclass(frozen=True)
class Length:
    """A list ends at whichever limit it meets first. `count` is in rows of the pool."""

    count: float = math.inf
    seconds: float = math.inf


@dataclass(frozen=True)
class Rules:
    """The rules of one list.

    A gap is how many other rows come between two by one artist or from one album. `tolerance` is
    the greatest misfit allowed; None keeps outliers. `ratio_s` judges by ratio-reject in place of
    the default rule. `variety` is a random seed.

    The list leans toward the rows in `like`, steps around those in `dislike`, and gets as far as it
    can from those in `unlike`. `avoid` has tracks whose songs are not played. `any_duration` lets
    in tracks far shorter or longer than the seeds, and `keep_missing` those whose file is gone.
    """

    length: Length
    artist_gap: int = 0
    album_gap: int = 0
    tolerance: float | None = 1.0
    ratio_s: float | None = None
    like: Ints | None = None
    dislike: Ints | None = None
    unlike: Ints | None = None
    avoid: Sequence[Track] = ()
    variety: int | None = None
    any_duration: bool = False
    keep_missing: bool = False


class Refusal(Enum):
    OUTLIER = "it does not fit the list"
    UNLIKE = "it is nearer to the unwanted sound than to the list"
    SAME_SONG = "the same song is in the list"
    SAME_TITLE = "it may be another version of a song that is in the list or to be avoided"
    AVOIDED = "its song is to be avoided"
    MISSING = "its file is gone"
    DURATION = "it is far shorter or longer than the seeds"
    BARRED = "it is excluded or outside the pool"
    NO_ROOM = "there is no room left for it"
