"""A track's tempo: of the rates at which its onsets recur, the one that a listener would tap.

Music recurs at its beat, but also at half of it, at double and at the bar. A linear score over cues
such as "the cymbals recur at half of this beat" chooses among those rates. `benchmarks.tempo`
fits its weights.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from scipy import fft, ndimage

from mixcore.arrays import Floats
from mixcore.block import Block
from mixcore.features import SAMPLE_RATE
from mixcore.periodicity import ALL_ONSETS, LAGS, TONES, Periodicity
from mixcore.texture.statistics import FRAME_RATE, at_lags

WEIGHTS_FILE = files("mixcore") / "tempo_weights.txt"
# In beats a minute, 0.2% apart.
TEMPOS = np.geomspace(48, 225, 700)
_USUAL_TEMPO = 115
_CANDIDATES = 12
# A candidate is the most salient of this many neighbouring TEMPOS.
_PEAK_WIDTH = 25
# The cues: recurrence at these multiples of the beat's length, and power at these of its rate.
_LENGTHS = np.array([1 / 3, 1 / 2, 1, 2, 3, 4])
_RATES = np.array([1 / 2, 1, 2, 4])
_SPECTRUM_LENGTH = 2_048
# The salience that speech, noise and free rhythm hardly ever reach by chance in half a minute.
# In less time they reach more.
_CHANCE_SALIENCE, _CHANCE_SECONDS = 0.1, 30


@dataclass(frozen=True)
class Candidates:
    """Tempos of shape (n,), and the cues that speak for each, shape (n, cues)."""

    tempos: Floats
    cues: Floats

    def best(self, weights: Floats) -> float:
        return round(float(self.tempos[(self.cues @ weights).argmax()]), 1)


class TempoListener:
    """A Listener for the tempo in beats a minute, or None where there is no steady beat."""

    def __init__(self) -> None:
        self._periodicity = Periodicity()
        self._seconds = 0.0

    def add(self, block: Block) -> None:
        self._periodicity.add(block)
        self._seconds += len(block.samples) / SAMPLE_RATE

    def finish(self) -> float | None:
        candidates = self.candidates()
        return candidates.best(_weights()) if candidates else None

    def candidates(self) -> Candidates | None:
        recurrence = self._periodicity.finish()
        chance = _CHANCE_SALIENCE * np.sqrt(max(_CHANCE_SECONDS / self._seconds, 1))
        if _salience(recurrence[TONES]).max() < chance:
            return None
        salience = _salience(recurrence[ALL_ONSETS])
        peaks = np.flatnonzero(salience == ndimage.maximum_filter1d(salience, _PEAK_WIDTH))
        peaks = peaks[np.argsort(-salience[peaks])[:_CANDIDATES]]
        return Candidates(TEMPOS[peaks], _cues(recurrence, TEMPOS[peaks], salience[peaks]))


def _salience(recurrence: Floats) -> Floats:
    """For each of TEMPOS, the mean recurrence after one to four beats."""
    return at_lags(recurrence, np.outer(np.arange(1, 5), _beat_frames(TEMPOS))).mean(axis=0)


def _cues(recurrence: Floats, tempos: Floats, salience: Floats) -> Floats:
    """Scaled so that one penalty on the weights suits them all."""
    beats = _beat_frames(tempos)[:, None]
    recurring = 1.5 * at_lags(recurrence, beats * _LENGTHS)
    pulsing = 0.4 * at_lags(_pulse_spectrum(recurrence), _SPECTRUM_LENGTH / beats * _RATES)
    octaves = np.log2(tempos / _USUAL_TEMPO)
    prior = 4 * np.array([salience / np.abs(salience).max(), octaves, octaves**2, octaves**3])
    return np.hstack([*recurring, *pulsing, prior.T])


def _pulse_spectrum(recurrence: Floats) -> Floats:
    """The amplitude at each rate, relative to that of the rates from 25 to 750 a minute."""
    tapered = recurrence * np.hanning(2 * len(LAGS))[len(LAGS) :]
    power = fft.rfft(tapered, _SPECTRUM_LENGTH).real - recurrence[:, :1] / 2
    amplitude = np.sqrt(np.maximum(power, 1e-3))
    return amplitude / amplitude[:, 10:300].mean(axis=1, keepdims=True)


def _beat_frames(tempos: Floats) -> Floats:
    return 60 * FRAME_RATE / tempos


@cache
def _weights() -> Floats:
    return np.loadtxt(WEIGHTS_FILE.read_text().splitlines())
