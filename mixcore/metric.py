"""Learns from a library which differences of sound matter.

What varies among the tracks of one artist, one genre or one neighbourhood is scaled down, and the
directions in which the library still spreads most are kept: a shrunk linear discriminant.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.points import cosine_distances, unit
from mixcore.sampling import spread_sample
from mixcore.scaling import mean_and_spread, standardize
from mixcore.search import NO_TRACK, nearest
from mixcore.tags import UNKNOWN, Tags, group_means, groups

AXES = 48
_PRINCIPAL_AXES = 300
_SHRINKAGE = 0.45
# What a track counts for as evidence of each kind, where a track of a known artist counts 1.
_GENRE_EVIDENCE = 1.5
_NEIGHBOR_EVIDENCE = 0.15
# No artist counts for more tracks than this, since the name may be a catch-all.
_MAX_ARTIST_EVIDENCE = 20
_NEIGHBORS = 5
_NEIGHBOR_SAMPLE = 2_000
# An artist's tracks must be more alike than chance by this many standard errors. A few tracks
# could never show that, and do less harm, so this many standard deviations are enough.
_CREDIBLE, _CREDIBLE_FEW = 3.0, 0.6
# The noise is scaled to this trace, about the number of features, before it is shrunk.
_NOISE_TRACE = 1_000
# The emphasis of the draft that finds the neighbours, without any tags and with plenty. Without
# tags a few strong axes would decide alone, so those are scaled down.
_DRAFT_EMPHASIS = -0.1, 0.25
# Tags count as plenty once they account for this share of the library's variance.
_PLENTY = 1 / 3


@dataclass(frozen=True)
class Metric:
    """Each feature's mean, spread and weight, shape (D,), and a projection, shape (D, axes)."""

    mean: Floats
    spread: Floats
    weights: Floats
    projection: Floats

    @classmethod
    def principal(cls, vectors: Floats, weights: Floats) -> Self:
        """The one that projects on the principal axes of the weighted features."""
        weights = weights / np.sqrt(np.mean(weights**2))
        mean, spread = mean_and_spread(vectors)
        axes = _principal_axes(standardize(vectors, mean, spread) * weights)
        return cls(mean, spread, weights, weights[:, None] * axes)

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags, weights: Floats, *, emphasis: float) -> Self:
        """The one that projects on the library's `discriminant`."""
        principal = cls.principal(vectors, weights)
        scores = principal.project(vectors)
        tags = replace(tags, artist=credible(scores, tags.artist))
        axes = discriminant(scores, tags, emphasis=emphasis)
        return replace(principal, projection=principal.projection @ axes)

    def project(self, vectors: Floats) -> Floats:
        return standardize(vectors, self.mean, self.spread) @ self.projection

    def directions(self, vectors: Floats) -> Floats:
        """Unit vectors whose cosines measure likeness."""
        return direction(self.project(vectors))

    def deviations(self, vectors: Floats) -> Floats:
        """How each vector differs from the library's mean. A usual track's row has length 1."""
        return (vectors - self.mean) * (self.weights / self.spread / len(self.mean) ** 0.5)


def direction(projected: Floats) -> Floats:
    # The library's very centre needs a direction too.
    return unit(projected + np.float32(1e-6))


def discriminant(scores: Floats, tags: Tags, *, emphasis: float) -> Floats:
    """AXES columns for centred principal scores, scaled by their power raised to `emphasis`."""
    total = scores.T @ scores / len(scores)
    noise = _scatter_within(scores, tags.artist, _MAX_ARTIST_EVIDENCE)
    noise += _GENRE_EVIDENCE * _scatter_within(scores, tags.genre, len(scores))
    tagged_share = np.trace(noise) / (len(scores) * np.trace(total) + 1e-6)
    draft_emphasis = float(np.interp(tagged_share, (0, _PLENTY), _DRAFT_EMPHASIS))
    draft = scores @ _discriminant(total, noise, draft_emphasis)
    noise += _NEIGHBOR_EVIDENCE * len(scores) * _scatter_of_neighbors(scores, draft, tags)
    return _discriminant(total, noise, emphasis)


def credible(scores: Floats, artists: Ints) -> Ints:
    """Forget the names whose tracks are no more alike than chance, and one that has most tracks.

    The first are placeholders, in whatever language. The second varies as the library does.
    """
    members, directions = groups(artists), unit(scores)
    sizes = np.bincount(members)
    pairs = np.maximum(sizes * (sizes - 1) / 2, 1)
    means = group_means(directions, members)
    mean_cosine = (np.vecdot(means, means) * sizes**2 - sizes) / (2 * pairs)
    # The mean and the standard deviation of the cosine between two tracks drawn at random.
    others = max(len(scores) - 1, 1)
    chance = (np.sum(directions.sum(axis=0) ** 2) / len(scores) - 1) / others
    spread = np.sqrt(abs(np.sum((directions.T @ directions) ** 2) / len(scores) - 1) / others)
    margin = np.minimum(_CREDIBLE / np.sqrt(pairs), _CREDIBLE_FEW)
    alike = (mean_cosine > chance + margin * spread) | (sizes == 1)
    return np.where((alike & (sizes <= len(artists) * 2 / 3))[members], artists, UNKNOWN)


def _principal_axes(rows: Floats) -> Floats:
    """Orthonormal columns, the strongest last, found on whichever side of the matrix is shorter."""
    if len(rows) >= rows.shape[1]:
        return np.linalg.eigh(rows.T @ rows)[1][:, -_PRINCIPAL_AXES:]
    mixes = np.linalg.eigh(rows @ rows.T)[1][:, -_PRINCIPAL_AXES:]
    return np.linalg.qr(rows.T @ mixes[:, ::-1])[0][:, ::-1]


def _scatter_within(scores: Floats, labels: Ints, max_evidence: int) -> Floats:
    members = groups(labels)
    offsets = scores - group_means(scores, members)[members]
    offsets *= np.sqrt(np.minimum(max_evidence / np.bincount(members), 1))[members, None]
    return offsets.T @ offsets


def _scatter_of_neighbors(scores: Floats, draft: Floats, tags: Tags) -> Floats:
    """How a track differs from its nearest by other artists. This needs no tags."""
    rows = spread_sample(tags, _NEIGHBOR_SAMPLE)
    scores, draft, artists = scores[rows], unit(draft[rows]), groups(tags.artist[rows]) + 1
    found, _ = nearest(draft, draft, _NEIGHBORS, measure=cosine_distances, apart=(artists, artists))
    offsets = (scores[:, None] - scores[found])[found != NO_TRACK]
    return offsets.T @ offsets / max(len(offsets), 1)


def _discriminant(total: Floats, noise: Floats, emphasis: float) -> Floats:
    """The AXES columns with the most total variance per unit of shrunk noise."""
    shape = noise * _NOISE_TRACE / (np.trace(noise) + 1e-6)
    shrunk = (1 - _SHRINKAGE) * shape + _SHRINKAGE * np.eye(len(noise))
    whitening = np.linalg.inv(np.linalg.cholesky(shrunk)).T
    powers, axes = np.linalg.eigh(whitening.T @ total @ whitening)
    best = whitening @ axes[:, -AXES:] * np.maximum(powers[-AXES:], 1e-3) ** emphasis
    return np.pad(best, [(0, 0), (AXES - best.shape[1], 0)]).astype(np.float32)
