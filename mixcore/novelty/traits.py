"""Says in a few words how music differs from a library."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.descriptors.embedding import BEST
from mixcore.descriptors.estimator import shipped
from mixcore.descriptors.timbre import TEXTURE_COLUMNS
from mixcore.energy import beat_strength, brightness, energy


@dataclass(frozen=True)
class Trait:
    """The words for less and for more of it. Its values go from 0 to 1."""

    less: str
    more: str
    far_less: str
    far_more: str
    ends: tuple[float, float] | None = None
    """If the far words speak of the music itself, the values past which they are true."""


# In the order of the columns of `traits_of`.
TRAITS = (
    Trait("calmer", "more intense", "much calmer", "much more intense"),
    Trait("weaker beat", "stronger beat", "no beat", "strong beat", ends=(0.12, 0.85)),
    Trait("fewer vocals", "more vocals", "instrumental", "with vocals", ends=(0.35, 0.85)),
    Trait("less electronic", "more electronic", "not electronic", "electronic", ends=(0.05, 0.7)),
    Trait("darker", "brighter", "much darker", "much brighter"),
)
MAX_NAMED = 3
# A trait is named when it is outside the middle 80% of the library, and this far from the median.
USUAL_SHARES = 0.1, 0.5, 0.9
_NOTABLE, _FAR = 0.2, 0.4
_STATES = 5
_PLACES = _STATES ** np.arange(len(TRAITS))


def traits_of(vectors: Floats) -> Floats:
    """Shape (n, len(TRAITS))."""
    textures, readout = vectors[:, TEXTURE_COLUMNS], shipped().readout
    log_odds = vectors[:, BEST] @ readout[:-1] + readout[-1]
    voice, electronic = (1 + np.tanh(log_odds.T / 2)) / 2
    columns = energy(textures), beat_strength(textures), voice, electronic, brightness(textures)
    return np.column_stack(columns)


def differences(traits: Floats, usual: Floats) -> Ints:
    """For each row, a number that `describe` reads. `usual` has the library's USUAL_SHARES."""
    low, median, high = usual
    gaps = np.abs(traits - median) * ((traits < low) | (traits > high))
    named = (gaps > _NOTABLE) & (np.argsort(np.argsort(-gaps)) < MAX_NAMED)
    more = traits > median
    lower, upper = np.transpose([trait.ends or (np.nan, np.nan) for trait in TRAITS])
    far = np.where(np.isnan(lower), gaps > _FAR, np.where(more, traits > upper, traits < lower))
    return named * (1 + more + 2 * far) @ _PLACES


@cache
def describe(difference: int) -> str:
    """Such as "much calmer, no beat, instrumental". It is empty if no trait stands out."""
    states = zip(TRAITS, difference // _PLACES % _STATES, strict=True)
    return ", ".join((t.less, t.more, t.far_less, t.far_more)[s - 1] for t, s in states if s)
