"""Libraries of made-up vectors, in which the right answer is known."""

import numpy as np

from mixcore.descriptors import WEIGHTS
from mixcore.descriptors.embedding import ESTIMATED
from mixcore.tags import Tags

WIDTH = len(WEIGHTS)


def cloud(
    styles, artists_each, tracks_each, *, seed=0, style_gap=0.3, artist_gap=0.3, mastering=0.0
):
    """Vectors and their tags, with one album an artist and the style as the genre.

    Styles and artists are the same for every seed. `mastering` scales a few strong directions
    that vary from track to track and say nothing of the music.
    """
    fixed, rng = np.random.default_rng(99), np.random.default_rng(seed)
    centres, colours = fixed.normal(size=(20, WIDTH)), fixed.normal(size=(6, WIDTH))
    # As in real music, the embedding tells styles apart better than any one feature.
    centres[:, ESTIMATED.start :] *= 3
    style = np.repeat(styles, artists_each * tracks_each)
    artist = np.arange(len(style)) // tracks_each
    vectors = style_gap * centres[style]
    vectors += artist_gap * rng.normal(size=(artist[-1] + 1, WIDTH))[artist]
    vectors += rng.normal(size=vectors.shape)
    vectors += mastering * rng.normal(size=(len(style), len(colours))) @ colours
    names = artist + 1 + 10_000 * seed
    return vectors.astype(np.float32), Tags(names, names, style + 1)
