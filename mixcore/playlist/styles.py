"""Sorts seeds into styles, so that a list can give each its share."""

from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.playlist.pool import Corpus
from mixcore.points import blend, cosine_distances, distances, unit

_MAX_STYLES = 16
_MAX_SEEDS = 500
# A style's seeds lie within this many of `Scale`'s widths of their mean.
_RADIUS = 0.8
# What a seed of another style counts for in a centre, at most. It draws an artist's odd track
# back toward the rest, and has no effect between styles that have nothing in common.
_OUTSIDER_WEIGHT = 0.5


@dataclass(frozen=True)
class Style:
    """Seeds that sound alike, the most central first. `centre` is a point, shape (1, D).

    `from_others` has each seed's distance from where the centre would be without it.
    """

    seeds: Ints
    centre: Floats
    share: float
    from_others: Floats


def find_styles(corpus: Corpus, seeds: Ints, weights: Floats | None = None) -> list[Style]:
    """The styles of one or more seeds, the largest first. Weights are positive."""
    weights = np.ones(len(seeds)) if weights is None else weights
    if len(seeds) > _MAX_SEEDS:
        drawn = np.random.default_rng(0).choice(seeds, _MAX_SEEDS, p=weights / weights.sum())
        seeds, counts = np.unique(drawn, return_counts=True)
        weights = counts.astype(float)
    points = corpus.points[seeds]
    whitened = corpus.scale.whitened(points)
    likeness = _dense_spots(whitened, weights, _RADIUS * corpus.scale.width) @ whitened.T
    style_of = likeness.argmax(axis=0)
    styles = []
    for style in np.unique(style_of):
        own = style_of == style
        belonging = np.where(own, 1, _OUTSIDER_WEIGHT * np.maximum(likeness[style], 0) ** 2)
        pull = weights * belonging
        centre = blend(points, pull[None])
        members = np.flatnonzero(own)[np.argsort(distances(centre, points[own])[0], kind="stable")]
        share = weights[own].sum() / weights.sum()
        styles.append(Style(seeds[members], centre, share, _from_others(points, pull, members)))
    return sorted(styles, key=lambda style: -style.share)


def distance_from(corpus: Corpus, rows: Ints, points: Floats) -> Floats:
    """How far each point is from the nearest style among some rows."""
    centres = np.vstack([style.centre for style in find_styles(corpus, rows)])
    return distances(centres, points).min(axis=0)


def tour(styles: list[Style]) -> list[Style]:
    """The styles from the first, going on to the nearest each time."""
    order, left = styles[:1], styles[1:]
    while left:
        onward = distances(order[-1].centre, np.vstack([style.centre for style in left]))
        order.append(left.pop(int(onward.argmin())))
    return order


def _from_others(points: Floats, weights: Floats, members: Ints) -> Floats:
    """Each member's distance from the weighted mean of the other points. A lone one has none."""
    if len(members) == 1:
        return np.array([np.inf])
    others = weights * (members[:, None] != np.arange(len(points)))
    return distances(blend(points, others), points[members]).diagonal()


def _dense_spots(whitened: Floats, weights: Floats, radius: float) -> Floats:
    """The mean of the densest ball of seeds, then of the densest among the rest, and so on."""
    close = cosine_distances(whitened, whitened) < radius
    left: Mask = np.ones(len(whitened), dtype=bool)
    means: list[Floats] = []
    while left.any() and len(means) < _MAX_STYLES:
        densest = np.where(left, close @ (weights * left), -1).argmax()
        mean = unit((weights * left * close[densest] @ whitened)[None])
        means.append(mean)
        left &= ~close[densest] & (cosine_distances(mean, whitened)[0] >= radius)
    return np.vstack(means)
