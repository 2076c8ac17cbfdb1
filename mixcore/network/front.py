"""The network's first convolutions, which are most of its work, in faster but exact forms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import convolution_matrix

from mixcore.arrays import Floats
from mixcore.network.checkpoint import Layer, Normalisation
from mixcore.network.patches import BANDS

# Weight decay left 497 of the 561 first filters dead: whatever the input, their output is the
# same. A dead filter's gain is below 1e-8, and a live one's above 1e-3.
DEAD_GAIN = 1e-6
# The frames that one Toeplitz matrix computes. More waste work on its zeros, and fewer make the
# products too small to be fast. It divides a patch's 187 frames.
TILE_FRAMES = 17


class FrontLayer:
    """A convolution of the patch, a ReLU, a normalisation, and the maximum over the bands."""

    def __init__(self, layer: Layer, norm: Normalisation) -> None:
        self.live = np.abs(layer.kernel * norm.scale).sum(axis=(0, 1)) > DEAD_GAIN
        self.constants = norm(relu(layer.bias))
        """The output of each filter that is not live."""
        self._bias = layer.bias[self.live]
        self._norm = Normalisation(norm.scale[self.live], norm.shift[self.live])
        # The maximum is taken first. Where the scale is negative, that must be the minimum.
        self._signs = np.sign(self._norm.scale)
        kernel = layer.kernel[..., self.live] * self._signs
        self._maxima = _Temporal(kernel) if kernel.shape[1] == 1 else _Timbral(kernel)

    def __call__(self, patch: Floats) -> Floats:
        """The live filters' output, shape (frames, filters)."""
        return self._norm(relu(self._signs * self._maxima(patch) + self._bias))


class _Timbral:
    """Filters that span many bands. A Fourier transform over the bands makes them products."""

    def __init__(self, kernel: Floats) -> None:
        self._frames, bands, self._filters = kernel.shape
        # Complex numbers are kept as pairs of reals, since real products are faster.
        fourier = np.fft.rfft(np.eye(BANDS))
        self._forward = fourier.view(float).astype(np.float32).T
        spectra = np.fft.rfft(kernel, BANDS, axis=1).transpose(1, 2, 0)
        real, imaginary = spectra.real, spectra.imag
        self._conjugates = np.block([[real, imaginary], [-imaginary, real]])
        units = np.eye(fourier.shape[1] * 2).view(complex)
        # Further on, a filter would wrap around from the top band to the lowest.
        self._inverse = np.fft.irfft(units)[:, : BANDS - bands + 1].T.astype(np.float32)

    def __call__(self, patch: Floats) -> Floats:
        """Each filter's maximum over the bands, shape (frames, filters)."""
        spectra = self._forward @ pad(patch, self._frames).T
        shifted = sliding_window_view(spectra, len(patch), axis=1)
        products = self._conjugates @ shifted.reshape(-1, 2 * self._frames, len(patch))
        responses = self._inverse @ products.reshape(len(spectra), -1)
        return responses.max(axis=0).reshape(self._filters, -1).T


class _Temporal:
    """Filters that span many frames of one band, as a Toeplitz matrix over a tile of frames."""

    def __init__(self, kernel: Floats) -> None:
        self._frames = len(kernel)
        matrices = [convolution_matrix(taps, TILE_FRAMES) for taps in kernel[:, 0].T]
        self._toeplitz = np.stack(matrices, axis=2).reshape(len(matrices[0]), -1)

    def __call__(self, patch: Floats) -> Floats:
        """Each filter's maximum over the bands, shape (frames, filters)."""
        tiles = sliding_window_view(pad(patch, self._frames), len(self._toeplitz), axis=0)
        return (tiles[::TILE_FRAMES] @ self._toeplitz).max(axis=1).reshape(len(patch), -1)


def pad(values: Floats, kernel_frames: int) -> Floats:
    """Add the frames of zeros that keep a convolution's length, as TensorFlow's "same" does."""
    padded = np.zeros((len(values) + kernel_frames - 1, values.shape[1]), np.float32)
    padded[(kernel_frames - 1) // 2 :][: len(values)] = values
    return padded


def relu(values: Floats) -> Floats:
    return np.maximum(values, 0)
