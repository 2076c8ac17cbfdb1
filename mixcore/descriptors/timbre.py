"""The track model as a descriptor: the mixture's mean and covariance, then the texture."""

from collections.abc import Sequence

import numpy as np

from mixcore.arrays import Floats
from mixcore.descriptors.descriptor import Description, Descriptor
from mixcore.descriptors.logarithm import log_covariances
from mixcore.mixture.gaussian import Mixture
from mixcore.model import DIMENSIONS, PREFIX, TrackModel
from mixcore.texture.groups import GROUP_SIZES, TEXTURE_LENGTH

_GROUP_SIZES = {"mean": DIMENSIONS, "covariance": DIMENSIONS * (DIMENSIONS + 1) // 2} | GROUP_SIZES
# Groups count equally, whatever their length, but for these. The overall colour of a track
# says as much about its mastering as about its music.
_GROUP_SHARES = {
    "mean": 0.4,
    "spectrum": 0.5,
    "change_skew": 0.6,
    "glide_depth": 0.5,
    "glide_pattern": 1.5,
    "covariance": 1.5,
}
_SHARES = np.concatenate(
    [np.full(size, _GROUP_SHARES.get(name, 1) / size) for name, size in _GROUP_SIZES.items()]
)
_WEIGHTS = np.sqrt(_SHARES / _SHARES.mean()).astype(np.float32)
TEXTURE_COLUMNS = slice(len(_WEIGHTS) - TEXTURE_LENGTH, len(_WEIGHTS))


def _vectors(descriptions: Sequence[Description], earlier: Floats) -> Floats:
    models = [description[MODEL.name] for description in descriptions]
    means, covariances = _moments([model.mixture for model in models])
    textures = np.array([model.texture for model in models]).reshape(-1, TEXTURE_LENGTH)
    return np.hstack([means, log_covariances(covariances), textures], dtype=np.float32)


def _moments(mixtures: Sequence[Mixture]) -> tuple[Floats, Floats]:
    """The mean and the full covariance of the frames that each mixture describes."""
    # Components without weight give the mixtures one size.
    shape = len(mixtures), max(map(len, mixtures), default=0), DIMENSIONS
    weights, means, variances = np.zeros(shape[:2]), np.zeros(shape), np.zeros(shape)
    for row, mixture in enumerate(mixtures):
        used = row, slice(len(mixture))
        weights[used], means[used] = mixture.weights, mixture.means
        variances[used] = mixture.variances
    weights = weights[:, None]
    mean = weights @ means
    means -= mean
    between = (means.mT * weights) @ means
    return mean[:, 0], between + np.eye(DIMENSIONS) * (weights @ variances)


MODEL = Descriptor("timbre_model", PREFIX, TrackModel.from_text, _vectors, _WEIGHTS)
