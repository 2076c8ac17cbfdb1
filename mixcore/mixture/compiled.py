"""How the per-frame loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit

# Loops over a multiple of this many floats fill whole vector registers.
LANES = 16
# Reordering sums is what lets the loops use vector instructions.
_compile = partial(njit, fastmath=True, error_model="numpy")


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and cache beside the source or else in the user's cache folder."""
    try:
        return _compile(loop, cache=True)
    except RuntimeError:  # Neither place can be written to.
        return _compile(loop)


def fixed_size(size: int) -> tuple[int, ...]:
    """A tuple's length is part of its type, so a compiled loop over that length is unrolled."""
    return (0,) * size
