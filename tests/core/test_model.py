import base64
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from mixcore import ModelError, Space, Tags, TrackModel, distances, embed
from mixcore.analysis import analyse_blocks
from mixcore.envelope import CHECKSUM_LENGTH
from mixcore.mixture.gaussian import MAX_COMPONENTS, Mixture
from mixcore.model import PREFIX, Fingerprint
from mixcore.synth import STYLES, synthesise
from mixcore.texture.groups import TEXTURE_LENGTH
from tests.support.sound import music

SAMPLE = json.loads((Path(__file__).parents[1] / "samples" / "model-tm1.json").read_text())
FINGERPRINT = Fingerprint(215.37, b"\x00\xffdigest")


def random_model(count):
    rng = np.random.default_rng(count)
    means, variances = rng.normal(0, 2, (count, 20)), rng.uniform(0.2, 5, (count, 20))
    mixture = Mixture(rng.dirichlet(np.full(count, 5)), means, variances)
    return TrackModel(mixture, rng.normal(size=TEXTURE_LENGTH), FINGERPRINT)


def sealed(payload):
    return f"{PREFIX}{zlib.crc32(payload):08x}{base64.b64encode(payload).decode()}"


@pytest.mark.parametrize("count", [1, 7, MAX_COMPONENTS])
def test_text_is_short_ascii_and_keeps_the_model(count):
    model = random_model(count)
    text = model.to_text()
    read = TrackModel.from_text(text)
    assert text.isascii()
    assert len(text) < 2_300
    assert read.fingerprint == FINGERPRINT
    np.testing.assert_allclose(read.mixture.weights, model.mixture.weights, rtol=0.04)
    np.testing.assert_allclose(read.mixture.variances, model.mixture.variances, rtol=0.04)
    np.testing.assert_allclose(read.mixture.means, model.mixture.means, atol=0.12)
    np.testing.assert_allclose(read.texture, model.texture, atol=0.06)


def test_a_round_trip_leaves_the_distances_alone():
    sounds = [synthesise(style, artist) for style in STYLES for artist in range(4)]
    models = [analyse_blocks([sound], FINGERPRINT) for sound in sounds]
    space = Space.fit(embed(models), Tags.unknown(len(models)))
    exact = space.place(embed(models))
    stored = space.place(embed([TrackModel.from_text(model.to_text()) for model in models]))
    np.testing.assert_allclose(distances(stored, stored), distances(exact, exact), 0.1, 0.02)


def test_the_released_format_still_opens():
    model = TrackModel.from_text(SAMPLE["text"])
    assert model.fingerprint == FINGERPRINT
    for name, values in {**vars(model.mixture), "texture": model.texture}.items():
        np.testing.assert_allclose(values, SAMPLE[name], atol=1e-3, err_msg=name)


def test_new_models_are_comparable_with_released_ones():
    """If this fails, the features have changed their meaning, and that needs a new PREFIX."""
    released, new = TrackModel.from_text(SAMPLE["text"]), analyse_blocks([music(10)], FINGERPRINT)
    new = TrackModel.from_text(new.to_text())
    assert np.abs(new.texture - released.texture).mean() < 0.002
    np.testing.assert_allclose(*embed([new, released])[:, :20], atol=0.1)


@pytest.mark.parametrize(
    "text",
    ["", "tm1.", "tm2." + SAMPLE["text"][4:], "tm1.é" * 9, SAMPLE["text"] * 9_000, sealed(b"")],
    ids=range(6),
)
def test_other_text_is_refused(text):
    with pytest.raises(ModelError):
        TrackModel.from_text(text)


def test_any_damage_is_noticed():
    rng, text = np.random.default_rng(0), SAMPLE["text"]
    for at in rng.integers(0, len(text) - 4, 500):
        other = "Aa0+=\n\0é".replace(text[at], "")[rng.integers(7)]
        for damaged in text[:at], text[:at] + other + text[at + 1 :], text[:at] + other + text[at:]:
            with pytest.raises(ModelError):
                TrackModel.from_text(damaged)


def test_fuzz_behind_a_valid_checksum_is_refused_or_harmless():
    rng = np.random.default_rng(0)
    head_length = len(PREFIX) + CHECKSUM_LENGTH
    original = np.frombuffer(base64.b64decode(SAMPLE["text"][head_length:]), np.uint8)
    accepted = []
    for _ in range(2_000):
        payload = original.copy()
        payload[rng.integers(0, 200, 3)] = rng.choice([0, 0x5F, 0x7B, 0x7C, 0xCF, 0xFF], 3)
        try:
            accepted.append(TrackModel.from_text(sealed(payload.tobytes())))
        except ModelError:
            continue
    assert 0 < len(accepted) < 2_000
    assert np.isfinite(embed(accepted)).all()
    frames = np.zeros((1, 20))
    assert all(np.isfinite(model.mixture.log_likelihood(frames)) for model in accepted)
