"""Each kind of file gives good blocks or a specific reason."""

import os
import shutil
import struct
import subprocess
import sys
from itertools import islice, repeat
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
from mutagen.id3 import APIC, ID3
from mutagen.ogg import OggPage

from mixcore.analysis import analyse
from mixcore.audio import Recording, ffmpeg, open_recording
from mixcore.audio.decoder import Chunk
from mixcore.descriptors import embed
from mixcore.errors import AudioError, UnavailableError
from mixcore.features import SAMPLE_RATE
from mixcore.model import TrackModel
from tests.support.sound import (
    add_sound,
    assert_is_from,
    encode,
    fingerprint,
    locate,
    music,
    read_blocks,
    silence,
    write,
    write_dsf,
    write_vorbis,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def patch(path, offset, replacement):
    data = bytearray(path.read_bytes())
    data[offset : offset + len(replacement)] = replacement
    path.write_bytes(data)


def reason(path):
    with pytest.raises(AudioError) as caught:
        read_blocks(path)
    return caught.value


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp3", "libmp3lame", 22_050),
        ("a.mp2", "mp2", 32_000),
        ("a.m4a", "aac", 22_050),
        ("a.aac", "aac", 22_050),
        ("a.m4a", "alac", 22_050),
        ("a.flac", "flac", 22_050),
        ("a.opus", "libopus", 24_000),
        ("a.mka", "flac", 22_050),
        ("a.wv", "wavpack", 22_050),
        ("a.wma", "wmav2", 22_050),
        ("a.aiff", "pcm_s16be", 22_050),
    ],
)
def test_every_format_is_sampled_at_the_same_places(tmp_path, name, codec, rate):
    path = encode(tmp_path / name, codec, music(45, rate=rate), rate)
    found = np.array([locate(block, music(45)) for block in read_blocks(path, 20)])
    assert found[:, 0] == pytest.approx([8.5, 26.5], abs=0.1)
    assert found[:, 1].min() > 0.9


@pytest.mark.skipif(not shutil.which("mpcenc"), reason="mpcenc is not on the PATH")
def test_musepack_whole_and_truncated(tmp_path):
    source = write(tmp_path / "a.wav", np.tile(music(30, rate=44_100), (2, 1)).T, 44_100)
    path = tmp_path / "a.mpc"
    subprocess.run(["mpcenc", "--silent", source, path], check=True, capture_output=True)
    assert_is_from(read_blocks(path, 10), music(30), seconds=10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert_is_from(read_blocks(path, 10), music(30), seconds=10)


def test_dsf(tmp_path):
    assert_is_from(read_blocks(write_dsf(tmp_path / "a.dsf", music(2))), music(2), seconds=1.9)


@pytest.mark.parametrize("rate", [8_000, 11_025, 37_813, 192_000, 768_000])
def test_any_sample_rate(tmp_path, rate):
    blocks = read_blocks(write(tmp_path / "a.wav", music(3, rate=rate), rate))
    assert_is_from(blocks, music(3), seconds=2.99)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_any_depth_keeps_its_level(tmp_path, subtype):
    [block] = read_blocks(write(tmp_path / "a.wav", music(3), subtype=subtype))
    assert block == pytest.approx(music(3), abs=0.02)


@pytest.mark.parametrize("channels", [2, 3, 6, 11, 64])
def test_sound_in_the_last_of_many_channels(tmp_path, channels):
    samples = np.zeros((2 * SAMPLE_RATE, channels))
    samples[:, -1] = music(2)
    assert_is_from(read_blocks(write(tmp_path / "a.wav", samples)), music(2), seconds=2)


def test_eight_planar_channels(tmp_path):
    path = encode(tmp_path / "a.wv", "wavpack", np.tile(music(2), (8, 1)))
    assert_is_from(read_blocks(path), music(2), seconds=2)


def test_both_stereo_channels_are_heard(tmp_path):
    left, right = music(3, seed=1), music(3, seed=2)
    [block] = read_blocks(write(tmp_path / "a.flac", np.c_[left, right]))
    assert block == pytest.approx((left + right) / 2, abs=1e-3)


def test_stereo_that_cancels_in_mono(tmp_path):
    [block] = read_blocks(write(tmp_path / "a.wav", np.c_[music(3), -music(3)], subtype="FLOAT"))
    assert block == pytest.approx(music(3), abs=1e-4)


def test_several_streams(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        video = container.add_stream("mpeg4", 1, width=16, height=16)
        writers = [add_sound(container, "alac", music(3, seed=n), SAMPLE_RATE) for n in (0, 1)]
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
        container.mux([*video.encode(picture), *video.encode()])
        for write_sound in writers:
            write_sound()
    assert_is_from(read_blocks(tmp_path / "a.mp4"), music(3), seconds=3)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac")])
def test_rate_and_channels_that_change(tmp_path, name, codec):
    path = tmp_path / name
    first = encode(path, codec, music(10, rate=32_000), 32_000).read_bytes()
    stereo = np.tile(music(10, seed=1, rate=48_000), (2, 1))
    path.write_bytes(first + encode(path, codec, stereo, 48_000).read_bytes())
    sound = np.concatenate(read_blocks(path))
    assert len(sound) / SAMPLE_RATE == pytest.approx(20, abs=0.3)
    assert locate(sound[2 * SAMPLE_RATE :], music(10))[1] > 0.9
    assert locate(sound[15 * SAMPLE_RATE :], music(10, seed=1))[1] > 0.9


def test_chained_ogg_is_sampled_from_all_its_parts(tmp_path):
    parts = [music(25, seed=1), music(20, seed=2)]
    path = tmp_path / "a.ogg"
    path.write_bytes(b"".join(write_vorbis(path, part).read_bytes() for part in parts))
    starts = [locate(block, np.concatenate(parts))[0] for block in read_blocks(path, 20)]
    assert starts == pytest.approx([8.5, 26.5], abs=0.1)


@pytest.mark.parametrize("claimed", [0, 0.5, 5, 3600])
@pytest.mark.parametrize("kind", ["wav", "flac", "mp3"])
def test_a_wrong_length_in_the_header(tmp_path, kind, claimed):
    path, samples = tmp_path / f"a.{kind}", int(claimed * SAMPLE_RATE)
    encode(path, {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame"}[kind], music(20))
    data = path.read_bytes()
    if kind == "wav":
        patch(path, data.index(b"data") + 4, struct.pack("<I", 2 * samples))
    elif kind == "flac":
        patch(path, 22, struct.pack(">I", samples))
    else:
        patch(path, data.index(b"Info") + 8, struct.pack(">I", samples // 576))
    assert fingerprint(path).duration == pytest.approx(20, abs=0.1)
    [block] = read_blocks(path, 10)
    assert locate(block, music(20)) == pytest.approx((5, 1), abs=0.1)


@pytest.mark.parametrize("seek_goes_to", [None, 0, 10**12])
def test_a_file_that_cannot_seek(tmp_path, monkeypatch, seek_goes_to):
    class BadSeeker:
        def __init__(self, *arguments, **options):
            self.container = real_open(*arguments, **options)

        def __getattr__(self, name):
            return getattr(self.container, name)

        def seek(self, offset, **options):
            if seek_goes_to is None:
                raise av.error.PermissionError(1, "Operation not permitted")
            self.container.seek(seek_goes_to, **options)

    path = write(tmp_path / "a.flac", music(45))
    expected, real_open = read_blocks(path, 20), av.open
    monkeypatch.setattr(ffmpeg.av, "open", BadSeeker)
    assert np.array_equal(read_blocks(path, 20), expected)


DAMAGEABLE = [
    ("a.mp3", "libmp3lame", {}),
    ("a.flac", "flac", {}),
    ("a.opus", "libopus", {}),
    ("a.m4a", "alac", {"movflags": "faststart"}),
    ("a.wv", "wavpack", {}),
    ("a.wma", "wmav2", {}),
    ("a.wav", "pcm_s16le", {}),
]


@pytest.mark.parametrize(("name", "codec", "options"), DAMAGEABLE)
def test_truncated_and_partly_damaged_files(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, music(30, rate=24_000), 24_000, **options)
    data = path.read_bytes()

    path.write_bytes(data[: len(data) // 2])
    assert fingerprint(path).duration == pytest.approx(15, abs=2)
    assert_is_from(read_blocks(path, 10), music(30), seconds=10)

    path.write_bytes(data)
    patch(path, len(data) // 5, np.random.default_rng(0).bytes(len(data) // 50))
    blocks = read_blocks(path, None)
    # FFmpeg cannot find its way back into a damaged WavPack stream.
    assert sum(map(len, blocks)) > (5 if codec == "wavpack" else 26) * SAMPLE_RATE
    assert locate(blocks[-1], music(30))[1] > 0.9


def test_samples_that_are_not_numbers(tmp_path):
    samples = music(3).copy()
    samples[[100, 9_000, 30_000, 50_000]] = np.nan, np.inf, -np.inf, 1e38
    blocks = read_blocks(write(tmp_path / "a.wav", samples, subtype="FLOAT"))
    assert_is_from(blocks, music(3), seconds=3)
    assert np.square(blocks[0]).sum() < 1e3


def test_floats_on_the_scale_of_integers_are_not_clipped(tmp_path):
    [block] = read_blocks(write(tmp_path / "a.wav", music(3) * 2**15, subtype="FLOAT"))
    assert block / 2**15 == pytest.approx(music(3), abs=1e-4)


def test_a_decoder_that_never_ends():
    chunks = repeat(Chunk(music(1)[None], SAMPLE_RATE))
    recording = Recording(SimpleNamespace(duration=20.0, read=lambda *_: chunks))
    assert 2 <= len(list(islice(recording.blocks(None), 20))) < 20


TIME = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
ODD_SOUNDS = {
    "tone": np.sin(2 * np.pi * 440 * TIME),
    "equal frames": np.tile(np.sin(2 * np.pi * np.arange(64) / 64), 1400),
    "ramp": TIME / 4,
    "white noise": np.random.default_rng(0).uniform(-1, 1, len(TIME)),
    "clicks": 1.0 * (TIME % 0.5 == 0),
    "clip": music(1.2),
    "hugely loud": music(4) * 1e30,
}


@pytest.mark.parametrize("kind", ODD_SOUNDS)
def test_an_odd_sound_gets_a_valid_model(tmp_path, kind):
    model = analyse(write(tmp_path / "a.wav", ODD_SOUNDS[kind], subtype="FLOAT"))
    assert np.isfinite(embed([TrackModel.from_text(model.to_text())])).all()


@pytest.mark.parametrize(("gain", "subtype"), [(1e-3, "PCM_16"), (1e-5, "FLOAT")])
def test_very_quiet_music(tmp_path, gain, subtype):
    blocks = read_blocks(write(tmp_path / "a.wav", music(45) * gain, subtype=subtype), 20)
    starts = [locate(block, music(45))[0] for block in blocks]
    assert starts == pytest.approx([8.5, 26.5], abs=0.01)


def test_tags_that_are_not_utf8(tmp_path):
    path = tmp_path / "a.flac"
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
        file.title = "cafe"
        file.write(music(2))
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9", 1))
    assert_is_from(read_blocks(path), music(2), seconds=2)


def test_an_ogg_that_repeats_its_headers(tmp_path):
    path = write_vorbis(tmp_path / "a.ogg", music(15))
    with path.open("r+b") as file:
        *header_pages, first_audio = (OggPage(file) for _ in range(3))
        rest = file.read()
        first_audio.packets[:0] = OggPage.to_packets(header_pages)
        file.seek(first_audio.offset)
        file.write(first_audio.write() + rest)
    with pytest.raises(av.InvalidDataError):
        av.open(str(path))
    assert_is_from(read_blocks(path, 10), music(15), seconds=10)


@pytest.mark.parametrize(
    "name",
    [
        "née 東京 100%d #1.wav",
        "wrong-suffix.mp3",
        "no suffix",
        pytest.param("concat:a|b\n.wav", marks=posix_only),
        pytest.param(
            b"latin-\xe9.wav",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="UTF-8 only"),
        ),
    ],
)
def test_any_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(Path("a.wav"), music(2)).rename(os.fsdecode(name))
    assert_is_from(read_blocks(name), music(2), seconds=2)


@pytest.mark.parametrize(
    ("source", "codec", "name"), [("a.mp3", "libmp3lame", "b,,.flac"), ("a.flac", "flac", "b.mp3")]
)
def test_a_wrong_suffix_and_a_huge_id3_tag(tmp_path, source, codec, name):
    path = encode(tmp_path / source, codec, music(3)).rename(tmp_path / name)
    tag = ID3()
    tag.add(APIC(data=np.random.default_rng(0).bytes(2_000_000)))
    tag.save(path)
    [block] = read_blocks(path)
    # Some versions of the MP3 encoder leave their delay in.
    assert_is_from([block[SAMPLE_RATE:]], music(3), seconds=2)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (silence(40), "silent"),
        (silence(5) + 0.3, "silent"),
        (np.random.default_rng(0).integers(-1, 2, 5 * SAMPLE_RATE, np.int16), "silent"),
        (music(0.6), "shorter than a second"),
        (np.r_[silence(9), music(0.4), silence(9)], "less than a second of sound"),
        (silence(0), "none of its audio can be decoded"),
    ],
    ids=["zeros", "offset", "dither", "short", "blip", "header only"],
)
def test_too_little_sound_is_a_lasting_reason(tmp_path, samples, expected):
    error = reason(write(tmp_path / "a.wav", samples))
    assert (type(error), str(error)) == (AudioError, expected)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "m4a", "aac", "wav"])
@pytest.mark.parametrize(
    "content",
    [b"<html>Not found</html>" * 200, bytes(100_000), np.random.default_rng(0).bytes(3_000_000)],
    ids=["text", "zeros", "random"],
)
def test_not_audio(tmp_path, capfd, suffix, content):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(content)
    error = reason(path)
    assert type(error) is AudioError
    assert "audio" in str(error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["list.mp3", "list.m3u8"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nreal.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, text):
    encode(tmp_path / "real.mp3", "libmp3lame", music(3))
    (tmp_path / name).write_text(text)
    assert "not audio" in str(reason(tmp_path / name))


def test_an_absurd_sample_rate(tmp_path):
    assert "2 Hz" in str(reason(write(tmp_path / "a.wav", music(2), 2)))


def test_empty_file_and_folder(tmp_path):
    (tmp_path / "a.mp3").touch()
    assert repr(reason(tmp_path / "a.mp3")) == "AudioError('empty file')"
    assert repr(reason(tmp_path)) == "AudioError('not a regular file')"


@posix_only
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.mp3")
    assert str(reason(tmp_path / "a.mp3")) == "not a regular file"


def test_a_missing_file_may_come_back(tmp_path):
    assert repr(reason(tmp_path / "a.mp3")) == "UnavailableError('missing file')"


@posix_only
def test_an_unreadable_file_may_come_back(tmp_path):
    (tmp_path / "a.mp3").symlink_to("a.mp3")
    error = reason(tmp_path / "a.mp3")
    assert type(error) is UnavailableError
    assert str(error).startswith("unreadable file: ")


@posix_only
def test_a_file_that_goes_away_while_it_is_read(tmp_path):
    path = write(tmp_path / "a.wav", music(3))

    def read_after_removal():
        with open_recording(path) as recording:
            path.unlink()
            list(recording.blocks(None))

    with pytest.raises(UnavailableError):
        read_after_removal()
