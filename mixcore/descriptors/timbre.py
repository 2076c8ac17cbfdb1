"""The track model as a descriptor: the mixture's mean and covariance, then the texture."""

from collections.abc import Sequence

import numpy as np

from mixcore.arrays import Floats
from mixcore.descriptors.descriptor import Descriptor
from mixcore.matrices import log_covariance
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


def _vectors(models: Sequence[TrackModel], earlier: Floats) -> Floats:
    means = np.empty((len(models), DIMENSIONS))
    covariances = np.empty((len(models), DIMENSIONS, DIMENSIONS))
    textures = np.empty((len(models), TEXTURE_LENGTH), np.float32)
    for row, model in enumerate(models):
        means[row], covariances[row] = _moments(model.mixture)
        textures[row] = model.texture
    return np.hstack([means, log_covariance(covariances), textures], dtype=np.float32)


def _moments(mixture: Mixture) -> tuple[Floats, Floats]:
    """The mean and the full covariance of the frames that the mixture describes."""
    mean = mixture.weights @ mixture.means
    offsets = mixture.means - mean
    between = (offsets.T * mixture.weights) @ offsets
    return mean, between + np.diag(mixture.weights @ mixture.variances)


MODEL = Descriptor("timbre_model", PREFIX, TrackModel.from_text, _vectors, _WEIGHTS)
