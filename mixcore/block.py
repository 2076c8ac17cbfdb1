"""A block of sound, with the spectra that those who listen to it share."""

from functools import cached_property
from typing import Protocol, TypeVar

from mixcore.arrays import Floats
from mixcore.features import MEL_BINS, log_mel, power_spectrogram
from mixcore.texture.fine_spectrum import FineSpectrum

Result_co = TypeVar("Result_co", covariant=True)


class Block:
    """About ten seconds (1 to 15) of mono float32 sound at SAMPLE_RATE, at the file's own level.

    Each spectrum is computed when it is first asked for. Listeners must not change the arrays.
    """

    def __init__(self, samples: Floats) -> None:
        self.samples = samples

    @cached_property
    def log_bands(self) -> Floats:
        """The natural log of mel-band power, shape (frames, N_MELS)."""
        return log_mel(power_spectrogram(self.samples, bins=MEL_BINS))

    @cached_property
    def fine_spectrum(self) -> FineSpectrum:
        return FineSpectrum(self.samples)


class Listener(Protocol[Result_co]):
    """Learns one thing about one recording. It keeps no block, so that memory stays small."""

    def add(self, block: Block) -> None:
        """Hear the next block, which need not begin where the last one ended."""

    def finish(self) -> Result_co:
        """The result, after one block or more."""
