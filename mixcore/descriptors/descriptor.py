"""One way to describe a track."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mixcore.arrays import Floats

# A track's value for each descriptor that it has, by name.
Description = Mapping[str, Any]


@dataclass(frozen=True)
class Descriptor:
    """`from_text` reads the stored form, which starts with `prefix`, or raises ModelError.

    `vectors` takes the tracks' descriptions, and their vectors from the descriptors before this
    one. It gives a column for each of `weights`, also for a track that lacks this descriptor.
    """

    name: str
    prefix: str
    from_text: Callable[[str], Any]
    vectors: Callable[[Sequence[Description], Floats], Floats]
    weights: Floats
