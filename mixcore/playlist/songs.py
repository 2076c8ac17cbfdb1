"""Which tracks are one song: by ids and by sound first, and by title last."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from mixcore.arrays import Floats
from mixcore.copies import Recordings
from mixcore.points import cosine_distances, directions
from mixcore.signature import Signature

# Two masters of one recording differ by no more than this in duration, and in cosine distance.
_REMASTER_SECONDS = 10
_REMASTER_DISTANCE = 0.03


@dataclass(frozen=True)
class Track:
    """What the rules know of a track.

    `recording` and `work` are ids such as MusicBrainz's, and `point` has shape (1, D). `song`
    stands for the artist and the title less any note such as "live" or "remix", which is the
    `version`. A title `is_distinctive` if two pieces would hardly share it by chance.
    """

    id: int
    seconds: float
    missing: bool = False
    recording: str = ""
    fingerprint: Hashable = None
    signature: Signature | None = None
    point: Floats | None = field(default=None, compare=False)
    album: Hashable = None
    song: Hashable = None
    version: str = ""
    is_distinctive: bool = False
    work: str = ""

    @property
    def keys(self) -> set[Hashable]:
        """Tracks that share any of these are one recording."""
        return {self.id, self.recording, self.fingerprint} - {"", None}


class Songs:
    """The songs of a list, in which to look up one more track."""

    def __init__(self, tracks: Iterable[Track] = ()) -> None:
        self._keys: set[Hashable] = set()
        self._recordings = Recordings()
        self._by_title: defaultdict[Hashable, list[Track]] = defaultdict(list)
        for track in tracks:
            self.add(track)

    def add(self, track: Track) -> None:
        self._keys |= track.keys
        self._recordings.add(track.signature)
        if track.song is not None:
            self._by_title[track.song].append(track)

    def __contains__(self, track: Track) -> bool:
        return bool(self._keys) and (
            not self._keys.isdisjoint(track.keys)
            or True in self._verdicts(track)
            or bool(self._recordings.copies_of(track.signature))
        )

    def may_contain(self, track: Track) -> bool:
        """Is there a track of its artist and title that nothing shows to be another piece?"""
        return None in self._verdicts(track)

    def _verdicts(self, track: Track) -> Iterator[bool | None]:
        return (_are_versions(track, other) for other in self._by_title.get(track.song, ()))


def _are_versions(a: Track, b: Track) -> bool | None:
    """Are two tracks of one artist and title the same song? None if nothing tells.

    A band's second "Jamming" is the same song, but a composer's second "Prelude" is not.
    """
    on_one_album = a.album is not None and a.album == b.album
    if on_one_album and a.version == b.version:
        return False
    if a.work and b.work:
        return a.work == b.work
    if a.version or b.version:
        return True
    if a.recording and b.recording:
        return False
    return _is_remaster(a, b) or None


def _is_remaster(a: Track, b: Track) -> bool:
    if abs(a.seconds - b.seconds) > _REMASTER_SECONDS:
        return False
    if a.is_distinctive or a.point is None or b.point is None:
        return a.is_distinctive
    return cosine_distances(directions(a.point), directions(b.point)).item() < _REMASTER_DISTANCE
