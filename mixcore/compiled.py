"""How the per-frame loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit

# Loops over a multiple of this many floats fill whole vector registers.
LANES = 16
# Reordering sums is what lets the loops use vector instructions.
compiled_part: Callable[..., Any] = partial(njit, fastmath=True, error_model="numpy")


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and cache beside the source or else in the user's cache folder.

    What the loop calls is marked `compiled_part`, and is cached with it.
    """
    try:
        cached = compiled_part(loop, cache=True)
    except RuntimeError:  # Neither place can be written to.
        return compiled_part(loop)

    def run(*arguments: Any) -> Any:
        try:
            return cached(*arguments)
        except OSError:  # The disk is full. The loop is compiled now, and has not run yet.
            return cached(*arguments)

    return run


def fixed_size(size: int) -> tuple[int, ...]:
    """A tuple's length is part of its type, so a compiled loop over that length is unrolled."""
    return (0,) * size
