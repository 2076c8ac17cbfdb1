"""Names for the array types in signatures, and a way to reload records of arrays."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Record = TypeVar("Record")


def from_fields(kind: type[Record], arrays: Mapping[str, Any]) -> Record:
    """Rebuild a dataclass of arrays from a mapping that has its fields, among others."""
    return kind(**{name: arrays[name] for name in kind.__annotations__})
