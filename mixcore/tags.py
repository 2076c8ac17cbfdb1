"""What a library says about its tracks, as integer labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self
from unicodedata import normalize

import numpy as np

from mixcore.arrays import Floats, Ints, Mask

UNKNOWN = 0
_PLACEHOLDERS = frozenset(
    {"", "various", "various artists", "va", "v.a.", "unknown", "unknown artist", "[unknown]"}
)
# MusicBrainz's ids for "Various Artists" and "[unknown]".
_PLACEHOLDER_IDS = (
    "",
    "89ad4ac3-39f7-470e-963a-56509c546377",
    "125ec42a-7229-4250-afc5-e057484327fe",
)
# "Little Feat & Friends" has no guests.
_GUESTS = re.compile(
    r";.*|\s[(\[]?((feat|ft)\.|(featuring|feat|ft)\s(?!&|and |with |feat|ft)).*", re.IGNORECASE
)


def fold_name(name: str) -> str:
    """The form in which names that differ only in case or spacing are equal."""
    return " ".join(normalize("NFKC", name).casefold().split())


def label(name: str) -> int:
    """A positive 63-bit label, the same in every process, or UNKNOWN for a name that is none."""
    folded = fold_name(name)
    if folded in _PLACEHOLDERS:
        return UNKNOWN
    digest = blake2b(folded.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def labels(names: Iterable[str]) -> Ints:
    """The label of each name."""
    names = list(names)
    known = {name: label(name) for name in set(names)}
    return np.array([known[name] for name in names], dtype=np.int64)


def lead_artist(credit: str, artists: Sequence[str] = ()) -> str:
    """X, for "X feat. Y" or "X; Y", and for any credit that names the first of the `artists`."""
    is_listed = artists and artists[0] and fold_name(artists[0]) in fold_name(credit or artists[0])
    return _GUESTS.sub("", artists[0] if is_listed else credit)


def artist_labels(names: Sequence[str], ids: Sequence[str]) -> Ints:
    """Names that come with one MusicBrainz id get one label, and namesakes with two ids get two."""
    named = labels(names).tolist()
    of_id: dict[str, int] = {}
    of_name: dict[int, int] = {}
    for name, id_ in zip(named, ids, strict=True):
        if id_ not in _PLACEHOLDER_IDS:
            if id_ not in of_id:
                of_id[id_] = label(id_) if name in of_name or name == UNKNOWN else name
            of_name.setdefault(name, of_id[id_])
    of_name.pop(UNKNOWN, None)
    pairs = zip(named, ids, strict=True)
    return np.array([of_id.get(id_) or of_name.get(name, name) for name, id_ in pairs], np.int64)


def groups(labels: Ints) -> Ints:
    """Number the labels from 0, with each unknown one in a group of its own."""
    apart = np.where(labels == UNKNOWN, -1 - np.arange(len(labels)), labels)
    return np.unique(apart, return_inverse=True)[1]


def group_means(values: Floats, members: Ints) -> Floats:
    """The mean of the rows of each group, for groups numbered from 0."""
    sizes = np.bincount(members)
    sums = np.add.reduceat(values[np.argsort(members, kind="stable")], np.cumsum(sizes) - sizes)
    return (sums.T / sizes.astype(values.dtype)).T


def alike(a: Ints, b: Ints) -> Mask:
    """Which labels of `a` are known and equal to which of `b`, shape (len(a), len(b))."""
    return np.where(a == UNKNOWN, -1, a)[:, None] == b


@dataclass(frozen=True)
class Tags:
    """One non-negative label per track in each array. UNKNOWN never equals UNKNOWN."""

    artist: Ints
    album: Ints
    genre: Ints

    @classmethod
    def from_names(
        cls, artists: Iterable[str], albums: Iterable[str] = (), genres: Iterable[str] = ()
    ) -> Self:
        """Label the names. Albums or genres that are left out are unknown."""
        artist, album, genre = labels(map(lead_artist, artists)), labels(albums), labels(genres)
        unknown = np.zeros_like(artist)
        return cls(artist, album if len(album) else unknown, genre if len(genre) else unknown)

    @classmethod
    def unknown(cls, count: int) -> Self:
        """The tags of `count` untagged tracks."""
        return cls.from_names([""] * count)

    def __len__(self) -> int:
        return len(self.artist)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Tags":
        return Tags(self.artist[rows], self.album[rows], self.genre[rows])
