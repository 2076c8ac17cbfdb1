"""One way to describe a track."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mixcore.arrays import Floats


@dataclass(frozen=True)
class Descriptor:
    """`from_text` reads the stored form, which starts with `prefix`, or raises ModelError.

    `vectors` takes a value per track, None where the track has none, and the tracks' vectors from
    the descriptors before this one. It gives a column for each of `weights`.
    """

    name: str
    prefix: str
    from_text: Callable[[str], Any]
    vectors: Callable[[Sequence[Any], Floats], Floats]
    weights: Floats
