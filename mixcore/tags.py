"""What a library says about its tracks, as integer labels."""

from collections.abc import Iterable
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
        artist, album, genre = labels(artists), labels(albums), labels(genres)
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
