"""Copies of a recording are found, and nothing else is taken for one."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import soxr

from mixcore.analysis import listen
from mixcore.audio import open_recording
from mixcore.copies import Recordings, group_recordings, mismatch, same_recording
from mixcore.envelope import Envelope
from mixcore.errors import ModelError
from mixcore.features import SAMPLE_RATE
from mixcore.model import Fingerprint
from mixcore.signature import CONTOURS, PREFIX, SUMMARY_LENGTH, Signature
from mixcore.signature_listener import SignatureListener
from mixcore.synth import STYLES, synthesise
from tests.support.sound import encode, music, silence, write

SAMPLE = json.loads((Path(__file__).parents[1] / "samples" / "signature-ts1.json").read_text())


def of_file(path, seconds=30):
    with open_recording(path) as recording:
        listener = SignatureListener(recording.fingerprint)
        return Signature.from_text(listen(recording.blocks(seconds), {0: listener})[0].to_text())


def of_sound(samples):
    listener = SignatureListener(Fingerprint(len(samples) / SAMPLE_RATE, bytes(8)))
    return listen([samples.astype(np.float32)], {0: listener})[0]


def smooth_noise(seed, lag=0.0):
    """Contours with a known value at any time."""
    pulses = np.random.default_rng(seed).normal(size=(40, CONTOURS))
    times = 10 + lag + np.arange(17)
    return np.exp(-0.5 * ((times[:, None] - np.arange(40)) / 0.8) ** 2) @ pulses


def made_up(contours, duration=200.0, summary=0.0):
    summaries = np.zeros(SUMMARY_LENGTH) + summary
    return Signature.pack(Fingerprint(duration, bytes(8)), summaries, [contours])


@pytest.mark.parametrize(
    ("seconds", "before", "after"),
    [(5, 2, 2), (14.9, 0.3, 1), (30, 1, 0), (30, 2, 2), (70, 2, 0), (70, 0.1, 2)],
)
@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.opus", "libopus")])
def test_a_quieter_padded_and_encoded_copy_is_found(tmp_path, seconds, before, after, name, codec):
    sound = synthesise("folk", seconds=seconds)
    padded = np.concatenate([silence(before), sound / 4, silence(after)])
    resampled = soxr.resample(padded, SAMPLE_RATE, 48_000)
    copy = of_file(encode(tmp_path / name, codec, resampled, 48_000, bit_rate=96_000))
    original = of_file(write(tmp_path / "a.wav", sound))
    assert same_recording(original, copy)
    assert same_recording(copy, original)


@pytest.mark.parametrize("style", STYLES)
def test_one_artists_tracks_are_no_copies(style):
    signatures = [of_sound(synthesise(style, 1, track)) for track in range(12)]
    assert not any(same_recording(a, b) for a, b in combinations(signatures, 2))


def test_an_instrumental_is_no_copy_though_the_voice_is_in_one_block_only(tmp_path):
    band, voice = synthesise("dub", seconds=30), synthesise("folk", seconds=8)
    song = band.copy()
    song[-len(voice) :] += 0.3 * voice * band.std() / voice.std()
    assert not same_recording(
        of_file(write(tmp_path / "a.wav", band)), of_file(write(tmp_path / "b.wav", song))
    )


def test_another_tempo_length_or_tone_is_no_copy():
    sound = music(10)
    original = of_sound(sound)
    assert same_recording(original, of_sound(sound[777:] / 2))
    assert not same_recording(original, of_sound(soxr.resample(sound, 100, 106)))
    assert not same_recording(original, of_sound(np.diff(sound)))
    assert not same_recording(original, replace(original, fingerprint=Fingerprint(15, bytes(8))))


def test_sound_that_is_too_short_or_steady_to_tell_matches_only_itself():
    tone = np.sin(np.arange(10 * SAMPLE_RATE) * 2 * np.pi / 32)
    for sound in music(2), tone:
        assert same_recording(of_sound(sound), of_sound(sound))
        assert not same_recording(of_sound(sound), of_sound(sound[256:]))


def test_tracks_without_a_signature_match_nothing():
    signature, recordings = made_up(smooth_noise(0)), Recordings()
    recordings.add(None)
    assert not same_recording(None, None)
    assert not same_recording(signature, None)
    assert recordings.copies_of(None) == recordings.copies_of(signature) == []
    assert group_recordings([None, signature, None]).tolist() == [0, 1, 2]
    assert group_recordings([]).tolist() == []


@pytest.mark.parametrize("lag", [-4.3, -0.5, 0, 0.21, 3.6])
def test_contours_agree_at_lags_between_the_steps(lag):
    a, b = made_up(smooth_noise(1)), made_up(smooth_noise(1, lag))
    assert mismatch(a.contours(0), b.contours(0)) < 0.02
    assert mismatch(a.contours(0), made_up(smooth_noise(2)).contours(0)) > 0.5


def test_grouping_and_looking_up_agree_with_comparing_all_pairs():
    rng = np.random.default_rng(0)
    library = [
        made_up(
            smooth_noise(song, rng.uniform(-2, 2)), 100 + song / 4 + rng.uniform(0, 4), song % 9
        )
        for song in rng.integers(0, 70, 150)
    ]
    library += library[:5]
    same = np.array([[same_recording(a, b) for b in library] for a in library])
    assert same.sum() > 2 * len(library)
    assert group_recordings(library).tolist() == same.argmax(axis=1).tolist()
    recordings = Recordings()
    for row, signature in enumerate(library):
        assert recordings.copies_of(signature) == np.flatnonzero(same[row, :row]).tolist()
        recordings.add(signature)


def test_a_chain_of_likenesses_does_not_join_different_recordings():
    angles = np.linspace(0, np.pi / 2, 12)
    chain = [made_up(np.cos(a) * smooth_noise(1) + np.sin(a) * smooth_noise(2)) for a in angles]
    assert all(map(same_recording, chain, chain[1:]))
    groups = group_recordings(chain)
    assert 1 < len(set(groups)) < len(chain)
    for a, b in combinations(range(len(chain)), 2):
        assert groups[a] != groups[b] or same_recording(chain[a], chain[b])


def test_the_text_stays_short_when_the_whole_track_is_heard(tmp_path):
    assert len(of_file(write(tmp_path / "a.wav", music(94)), seconds=None).to_text()) < 450


def test_the_sample_keeps_its_meaning():
    stored = Signature.from_text(SAMPLE["text"])
    assert stored.to_text() == SAMPLE["text"]
    assert stored.fingerprint.duration == SAMPLE["duration"]
    assert np.frombuffer(stored.summary, np.int8).tolist() == SAMPLE["summary"]
    np.testing.assert_allclose(stored.contours(0)[0], SAMPLE["first_step"], atol=1e-3)
    assert same_recording(stored, of_sound(music(10)))


def test_damaged_text_is_refused():
    text, envelope = SAMPLE["text"], Envelope(PREFIX, "signature", 1_000)
    payload = envelope.from_text(text)
    short_block = payload[:44] + bytes([12, 0, 0]) + bytes(12)
    wrong = map(envelope.to_text, [payload[:9], payload[:-1], payload + b"x", short_block])
    for damaged in "", text[:-4], text.replace("ts1", "ts2"), text.swapcase(), *wrong:
        with pytest.raises(ModelError):
            Signature.from_text(damaged)


def test_comparing_needs_only_numpy():
    code = "import sys, mixcore.copies; sys.exit(bool({'scipy', 'av'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True)
