import json
import tracemalloc
from itertools import repeat
from pathlib import Path

import librosa
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mixcore.analysis import listen
from mixcore.features import SAMPLE_RATE
from mixcore.model import Fingerprint
from mixcore.network.checkpoint import CHANNELS, KERNELS, Layer, Normalisation, Weights
from mixcore.network.forward import Network
from mixcore.network.listener import EmbeddingListener
from mixcore.network.patches import log_bands, patches
from mixcore.synth import STYLES, synthesise
from tests.support.sound import encode, music, read_blocks, silence
from tests.support.weights import wheel

SAMPLE = json.loads((Path(__file__).parents[1] / "samples" / "embedding-te1.json").read_text())
FINGERPRINT = Fingerprint(10.0, b"a digest")


@pytest.fixture(scope="module")
def weights():
    """Random, with negative scales, and with dead filters whose constant output still counts."""
    rng = np.random.default_rng(0)

    def normal(shape):
        return rng.standard_normal(shape, np.float32)

    layers = []
    for shape in KERNELS.values():
        kernel = normal(shape) / np.float32(np.prod(shape[:-1]) ** 0.5)
        kernel[..., rng.random(shape[-1]) < 0.7] = 0
        layers.append(Layer(kernel, normal(shape[-1])))
    return Weights(layers, [Normalisation(normal(size), normal(size)) for size in CHANNELS])


@pytest.fixture(scope="module")
def network(weights):
    return Network(weights)


@pytest.fixture(scope="module")
def trained():
    return Network.load(wheel())


def hear(network, blocks):
    return listen(blocks, {"embedding": EmbeddingListener(network, FINGERPRINT)})["embedding"]


def naive(weights, patch):
    """The network's definition, step by step, in double precision."""
    layers, norms = iter(weights.layers), iter(weights.normalisations)

    def convolve(values):
        layer = next(layers)
        frames, bands, _ = layer.kernel.shape
        padded = np.pad(values, [((frames - 1) // 2, frames // 2), (0, 0)])
        sums = np.tensordot(sliding_window_view(padded, (frames, bands)), layer.kernel)
        return next(norms)(np.maximum(sums + layer.bias, 0)).max(axis=1)

    def dense(values):
        layer = next(layers)
        return next(norms)(values) @ layer.kernel + layer.bias

    patch = next(norms)(patch.astype(float))
    front = np.hstack([convolve(patch) for _ in range(5)])
    first = convolve(front)
    second = first + convolve(first)
    features = np.hstack([front, first, second, second + convolve(second)])
    embedding = dense(np.column_stack([features.max(axis=0), features.mean(axis=0)]).ravel())
    return embedding, 1 / (1 + np.exp(-dense(np.maximum(embedding, 0))))


def test_the_spectrogram_is_librosas():
    sound = librosa.resample(music(4) - music(4).mean(), orig_sr=SAMPLE_RATE, target_sr=16_000)
    power = librosa.feature.melspectrogram(
        y=0.14 * sound / sound.std(), sr=16_000, n_fft=512, hop_length=256, n_mels=96, center=False
    )
    np.testing.assert_allclose(log_bands(music(4)), np.log10(1 + 10_000 * power.T), atol=0.001)


@pytest.mark.parametrize(("seconds", "count"), [(1, 1), (3.1, 1), (5, 2), (10, 3), (15, 5)])
def test_patches_reach_from_the_start_of_a_block_to_its_end(seconds, count):
    found, bands = patches(music(seconds)), log_bands(music(seconds))
    assert found.shape == (count, 187, 96)
    np.testing.assert_array_equal(found[0], np.resize(bands, (187, 96)))
    if count > 1:
        np.testing.assert_array_equal(found[-1], bands[-187:])


def test_the_forward_pass_is_the_naive_one(weights, network):
    [patch] = patches(music(3.1))
    for found, expected in zip(network(patch), naive(weights, patch), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-4)


def test_every_patch_counts_the_same(network):
    blocks = [music(10), music(1, seed=1)]
    vectors, tags = zip(*map(network, np.concatenate([*map(patches, blocks)])), strict=True)
    embedding = hear(network, blocks)
    np.testing.assert_allclose(embedding.vector, np.mean(vectors, axis=0), atol=1e-4)
    np.testing.assert_allclose(embedding.tags, np.mean(tags, axis=0), atol=1e-5)
    assert embedding.digest == FINGERPRINT.digest


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (0.1, 0.2), (30_000, 0)])
def test_neither_level_nor_offset_matters(network, gain, offset):
    changed = hear(network, [gain * music(4) + offset])
    np.testing.assert_allclose(changed.vector, hear(network, [music(4)]).vector, atol=0.001)


def test_silence_gives_numbers(network):
    assert np.isfinite(hear(network, [silence(2)]).vector).all()


def test_memory_does_not_grow_with_the_track(network):
    block, peaks = music(3), []
    for count in 1, 30:
        tracemalloc.start()
        hear(network, repeat(block, count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 200_000


def test_the_trained_network_agrees_with_tensorflow(trained):
    """If this fails, the input has changed its meaning, and that needs a new PREFIX."""
    embedding = hear(trained, [music(10)])
    np.testing.assert_allclose(embedding.vector, SAMPLE["vector"], atol=0.01)
    np.testing.assert_allclose(embedding.tags, SAMPLE["tags"], rtol=0.01, atol=1e-5)


@pytest.mark.parametrize("codec", ["mp3", "aac"])
def test_a_quieter_copy_at_64_kbit_stays_by_its_original(trained, tmp_path, codec):
    sounds = [synthesise(style, artist)[: 9 * SAMPLE_RATE] for style in STYLES for artist in (0, 1)]
    originals = np.array([hear(trained, [sound]).vector for sound in sounds])
    for row in range(0, len(sounds), 2):
        path = encode(tmp_path / f"copy.{codec}", codec, 0.1 * sounds[row], bit_rate=64_000)
        gaps = np.linalg.norm(originals - hear(trained, read_blocks(path)).vector, axis=1)
        assert gaps.argmin() == row
        assert gaps[row] < np.median(gaps) / 3
