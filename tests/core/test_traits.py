import numpy as np
import pytest

from mixcore.novelty.traits import describe, differences

# Energy, beat, voice, electronic sound and brightness: the tenth, the median and the ninth tenth.
ROCK = np.array(
    [[0.5, 0.25, 0.6, 0.05, 0.4], [0.7, 0.45, 0.8, 0.1, 0.55], [0.9, 0.7, 0.9, 0.3, 0.8]]
)


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ([0.1, 0.05, 0.05, 0.1, 0.3], "much calmer, no beat, instrumental"),
        ([0.45, 0.2, 0.8, 0.1, 0.55], "calmer, weaker beat"),
        ([0.7, 0.95, 0.8, 0.6, 0.55], "strong beat, more electronic"),
        ([0.7, 0.45, 0.95, 0.0, 0.78], ""),
    ],
)
def test_only_the_traits_that_stand_out_most_are_named(traits, words):
    assert describe(*differences(np.array([traits]), ROCK).tolist()) == words


def test_nothing_stands_out_in_a_library_that_has_everything():
    usual = np.repeat([[0.0], [0.5], [1.0]], 5, axis=1)
    assert not differences(np.random.default_rng(0).random((100, 5)), usual).any()
