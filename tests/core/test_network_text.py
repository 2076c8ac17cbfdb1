import base64
import json
import subprocess
import sys
import zlib
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from mixcore import ModelError
from mixcore.network.embedding import TAGS, Embedding
from mixcore.network.moods import LABELS, moods

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = json.loads((SAMPLES / "embedding-te1.json").read_text())
TEXT, DIGEST = SAMPLE["text"], bytes.fromhex(SAMPLE["digest"])


def sealed(payload):
    return f"te1.{zlib.crc32(payload):08x}{base64.b64encode(payload).decode()}"


@pytest.mark.parametrize("spread", [0, 0.01, 3, 100])
def test_text_is_short_ascii_and_keeps_the_embedding(spread):
    rng = np.random.default_rng(0)
    embedding = Embedding(rng.normal(1, spread, 200), np.linspace(0, 1, 50) ** 3, DIGEST)
    text = embedding.to_text()
    read = Embedding.from_text(text)
    assert text.isascii()
    assert len(text) <= 400
    assert read.digest == DIGEST
    np.testing.assert_allclose(read.vector, embedding.vector, atol=0.0001 + spread / 80)
    np.testing.assert_allclose(read.tags, embedding.tags, rtol=0.02, atol=0.0008)


def test_the_released_format_still_opens():
    embedding = Embedding.from_text(TEXT)
    assert embedding.digest == DIGEST
    np.testing.assert_allclose(embedding.vector, SAMPLE["vector"], atol=0.03)
    np.testing.assert_allclose(embedding.tags, SAMPLE["tags"], atol=0.003)


def test_the_format_is_as_documented():
    payload, embedding = base64.b64decode(TEXT[12:]), Embedding.from_text(TEXT)
    low, high = np.frombuffer(payload[8:12], "<i2") / 64
    levels = np.frombuffer(payload[12:], np.uint8) / 255
    assert sealed(payload) == TEXT
    assert payload[:8] == DIGEST
    np.testing.assert_allclose(embedding.vector, low + (high - low) * levels[:200], atol=1e-5)
    np.testing.assert_allclose(embedding.tags, levels[200:] ** 2)


@pytest.mark.parametrize(
    "text",
    [
        *("", "te1.", "te2." + TEXT[4:], "te1.é" * 9, TEXT * 9_000, TEXT[:-8]),
        TEXT[:50] + TEXT[50:].swapcase(),
        sealed(bytes(261)),
        json.loads((SAMPLES / "model-tm1.json").read_text())["text"],
    ],
    ids=range(9),
)
def test_other_text_is_refused(text):
    with pytest.raises(ModelError, match="the embedding"):
        Embedding.from_text(text)


def test_any_bytes_behind_a_valid_checksum_are_harmless():
    rng = np.random.default_rng(0)
    for _ in range(300):
        embedding = Embedding.from_text(sealed(rng.bytes(262)))
        assert (np.abs(embedding.vector) <= 513).all()
        assert (embedding.tags <= 1).all()


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ({"rock": 0.9, "jazz": 0.9, "mellow": 0.01}, ""),
        ({"instrumental": 0.3, "mellow": 0.05}, "mellow; instrumental"),
        ({"instrumental": 0.07, "male vocalists": 0.03}, "masculine vocals"),
        ({"female vocalists": 0.3, "male vocalists": 0.03}, "feminine vocals"),
        ({"female vocalists": 0.13, "male vocalists": 0.03}, ""),
    ],
)
def test_moods_are_the_confident_labels(heard, expected):
    assert moods(np.array([heard.get(tag, 0) for tag in TAGS])) == expected


def test_a_query_for_one_word_of_a_label_finds_no_other_word():
    words = {word for label in LABELS for word in label.split()}
    assert not [pair for pair in permutations(words, 2) if pair[0] in pair[1]]


def test_what_queries_need_is_light():
    code = "import sys, mixcore.network.files, mixcore.network.moods; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"av", "numba", "pooch", "requests", "scipy", "soxr"} & set(loaded)
