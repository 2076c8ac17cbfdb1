"""Flexer's mixture: a fixed number of diagonal Gaussians, fitted by expectation-maximisation."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from mixcore.arrays import Floats
from mixcore.mixture.gaussian import VARIANCE_FLOOR, Mixture

COMPONENTS = 30
SECONDS = 120


def fit(frames: Floats, components: int = COMPONENTS) -> Mixture:
    """Maximise Flexer's equation 2, which is Balkema's equation 6, on two or more frames."""
    model = GaussianMixture(
        min(components, len(frames)),
        covariance_type="diag",
        reg_covar=VARIANCE_FLOOR,
        random_state=0,
    )
    # It warns of a steady sound or of the last iteration, and the mixture is usable either way.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(frames.astype(np.float64))
    return Mixture(model.weights_, model.means_, model.covariances_)
