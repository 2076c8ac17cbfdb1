"""Our tags in music files: nothing else changes, whatever happens meanwhile."""

import os
import shutil
import signal
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import av
import mutagen
import numpy as np
import pytest
from beets import util
from mediafile import MediaField, MediaFile, MP3DescStorageStyle, MP4StorageStyle, StorageStyle
from mutagen.apev2 import APEv2
from mutagen.id3 import BitPaddedInt
from mutagen.ogg import OggPage

from mixcore import file_tags
from mixcore.atomic import replacing
from mixcore.errors import TagError
from mixcore.file_tags import read_tags, write_tags

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses leases and /proc")

TAGS = {"TIMBRE_MODEL": "tm1:" + "x" * 9000, "TIMBRE_MOODS": "süß; 静か"}
NO_TAGS = dict.fromkeys(TAGS)
FORMATS = {
    "a.mp3": ("libmp3lame", {}),
    "bare.mp3": ("libmp3lame", {"id3v2_version": "0"}),
    "a.flac": ("flac", {}),
    "a.m4a": ("aac", {}),
    "streamable.m4a": ("alac", {"movflags": "faststart"}),
    "a.opus": ("libopus", {}),
    "a.ogg": ("vorbis", {}),
}
OTHERS = {"a.wav": ("pcm_s16le", {}), "fragments.m4a": ("aac", {"movflags": "empty_moov"})}
ID3V1 = struct.pack("3s30s30s30s4s29sBB", b"TAG", b"Caf\xe9", b"Band", b"LP", b"1999", b"hi", 7, 17)


class Released(MediaFile):
    """The tag as version 0.1.0 wrote it."""

    model = MediaField(
        MP3DescStorageStyle("TIMBRE_MODEL"),
        MP4StorageStyle("----:com.apple.iTunes:TIMBRE_MODEL"),
        StorageStyle("TIMBRE_MODEL"),
    )


@pytest.fixture
def make(tmp_path):
    def make(name):
        codec, options = (FORMATS | OTHERS)[name]
        noise = np.random.default_rng(0).uniform(-0.3, 0.3, (2, 24_000)).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(noise, "fltp", "stereo")
        frame.sample_rate = 48_000
        with av.open(str(tmp_path / name), "w", container_options=options) as file:
            file.metadata["title"] = "Title"
            stream = file.add_stream(codec, rate=48_000, options={"strict": "experimental"})
            file.mux([*stream.encode(frame), *stream.encode(None)])
        return tmp_path / name

    return make


def as_played(path):
    """The sound and the other tags, according to FFmpeg."""
    with av.open(str(path)) as file:
        tags = file.metadata | file.streams.audio[0].metadata
        sound = b"".join(frame.to_ndarray().tobytes() for frame in file.decode(audio=0))
    assert sound
    return sound, {name: text for name, text in tags.items() if name not in TAGS}


def ogg_packets(data):
    stream, pages = BytesIO(data), []
    while stream.tell() < len(data):
        pages.append(OggPage(stream))
    return OggPage.to_packets(pages, strict=True)


def python(code, *arguments):
    head = "import os, sys\nfrom mixcore.file_tags import write_tags\npath = sys.argv[1]\n"
    return subprocess.Popen([sys.executable, "-c", head + code, *map(str, arguments)])


def assert_refused(path, phrase):
    before = path.read_bytes(), sorted(path.parent.iterdir())
    with pytest.raises(TagError, match=phrase):
        write_tags(path, TAGS)
    assert (path.read_bytes(), sorted(path.parent.iterdir())) == before


@pytest.mark.parametrize("name", FORMATS)
def test_only_our_tags_change(make, name):
    path = make(name)
    if path.suffix not in (".ogg", ".opus"):  # Their pages have checksums.
        path.write_bytes(path.read_bytes().replace(b"Title", b"T\xeftle"))
    original = path.read_bytes()
    played = as_played(path)
    assert write_tags(path, TAGS)
    assert read_tags(path) == TAGS
    assert Released(path).model == TAGS["TIMBRE_MODEL"]
    assert as_played(path) == played
    assert not write_tags(path, TAGS)
    assert write_tags(path, {"TIMBRE_MODEL": "short"})
    assert read_tags(path) == TAGS | {"TIMBRE_MODEL": "short"}
    assert write_tags(path, NO_TAGS)
    if name == "a.ogg":  # The same packets may be cut into pages differently.
        assert ogg_packets(path.read_bytes()) == ogg_packets(original)
    elif name == "bare.mp3":
        assert path.read_bytes().endswith(original)
    else:
        assert path.read_bytes() == original


@pytest.mark.parametrize("id3v23", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_a_tag_of_the_released_version_is_read_and_replaced(make, name, id3v23):
    file = Released(path := make(name), id3v23=id3v23)
    file.model = "old"
    file.save()
    assert read_tags(path) == {"TIMBRE_MODEL": "old"}
    assert write_tags(path, TAGS)
    assert read_tags(path) == TAGS


@pytest.mark.parametrize(("version", "flags"), [(2, 0), (3, 0), (3, 0x80), (4, 0)])
def test_id3_keeps_its_version_and_every_frame(make, version, flags):
    width, bits = 3 if version == 2 else 4, 7 if version == 4 else 8
    frames = b""
    for kind, data in (b"XYZW", b"\xff\0?" * 99), (b"TXXX", b"\0mine\0\xe9"), (b"TYER", b""):
        size = BitPaddedInt.to_str(len(data), bits, width=width)
        frames += kind[:width] + size + bytes(0 if version == 2 else 2) + data
    body = (frames.replace(b"\xff\0", b"\xff\0\0") if flags else frames) + bytes(20)
    path = make("bare.mp3")
    ape = APEv2()
    ape["Title"] = "Ape"
    ape.save(path)
    header, rest = b"ID3" + bytes([version, 0, flags]), path.read_bytes() + ID3V1
    path.write_bytes(original := header + BitPaddedInt.to_str(len(body)) + body + rest)
    write_tags(path, TAGS)
    assert read_tags(path) == TAGS
    assert path.read_bytes().startswith(header)
    assert path.read_bytes().endswith(rest)
    write_tags(path, NO_TAGS)
    assert path.read_bytes() == original


def test_id3v1_stays_visible(make):
    path = make("bare.mp3")
    path.write_bytes(original := path.read_bytes() + ID3V1.replace(b"\xe9", b"e"))
    played = as_played(path)
    assert len(played[1]) >= 7
    write_tags(path, TAGS)
    assert as_played(path) == played
    assert path.read_bytes().endswith(original)
    assert (MediaFile(path).year, MediaFile(path).genre) == (1999, "Rock")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("streamable.m4a", b"udta", b"free"),
        ("streamable.m4a", b"meta", b"free"),
        ("streamable.m4a", b"ilst", b"free"),
        ("a.flac", b"\4\0\0", b"\1\0\0"),
    ],
)
def test_a_file_without_a_list_of_tags_gets_one(make, name, old, new):
    path = make(name)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert not mutagen.File(path).tags
    played = as_played(path)
    write_tags(path, TAGS)
    assert (read_tags(path), as_played(path)) == (TAGS, played)


def test_other_formats_are_left_alone(make):
    before = (path := make("a.wav")).read_bytes()
    assert not write_tags(path, TAGS)
    assert (read_tags(path), path.read_bytes()) == ({}, before)


def test_links_permissions_and_times_are_kept(make, tmp_path):
    path, link = make("a.flac"), tmp_path / "link.flac"
    link.symlink_to(path.name)
    path.chmod(0o640)
    if os.getuid() == 0:
        os.chown(path, 12, 34)
    os.setxattr(path, "user.rating", b"5")
    os.utime(path, ns=(1, 1_234_567_891_234_567_891))
    before = path.stat()
    assert write_tags(link, TAGS)
    assert link.is_symlink()
    assert read_tags(path) == TAGS
    assert os.getxattr(path, "user.rating") == b"5"
    for field in "st_mode", "st_uid", "st_gid", "st_mtime_ns":
        assert getattr(path.stat(), field) == getattr(before, field)


def test_what_is_unsafe_is_refused(make, tmp_path):
    (tmp_path / "link").hardlink_to(make("a.flac"))
    assert_refused(tmp_path / "a.flac", "hard link")
    make("a.ogg").chmod(0o444)
    assert_refused(tmp_path / "a.ogg", "read-only")
    assert_refused(make("fragments.m4a"), "fragmented")
    path = make("a.mp3")
    path.write_bytes(path.read_bytes().replace(b"TSSE", b"T??E"))
    assert_refused(path, "unusual")
    path.write_bytes(b"not music")
    assert_refused(path, "damaged")
    with make("a.opus").open("r+b"):
        assert_refused(tmp_path / "a.opus", "another program")
    with pytest.raises(TagError, match="No such file"):
        read_tags(tmp_path / "gone.mp3")


def test_a_full_disk_leaves_the_file_whole(make):
    resource = pytest.importorskip("resource")
    path, limits = make("a.flac"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, limits[1]))
    try:
        assert_refused(path, "too large")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("step", ["shutil.copyfileobj", "os.fsync", "os.unlink"])
def test_a_kill_leaves_the_file_whole_and_the_next_run_tidies(make, tmp_path, step):
    played = as_played(path := make("a.flac"))
    kill = f"import shutil\n{step} = lambda *_: os.kill(os.getpid(), 9)\n"
    killed = python(kill + "write_tags(path, {'TIMBRE_MODEL': 'x' * 9000})", path)
    assert killed.wait() == -signal.SIGKILL
    assert as_played(path) == played
    assert len(list(tmp_path.iterdir())) == 2
    for pattern in ".*", "*~":
        [(_, _, seen)] = util.sorted_walk(bytes(tmp_path), ignore=[pattern.encode()])
        assert seen == [b"a.flac"]
    assert write_tags(path, TAGS)
    assert list(tmp_path.iterdir()) == [path]


def test_concurrent_writers_lose_no_edit(make):
    sound, _ = as_played(path := make("a.flac"))
    ours = "for n in range(15): write_tags(path, {f'TIMBRE_{sys.argv[2]}{n}': 'x' * 500})"
    tagger = """
import mutagen, time
for n in range(40):
    with open(path, 'r+b') as file:
        music = mutagen.File(file)
        music[f'theirs{n}'] = 'y' * 500
        time.sleep(0.002)
        file.seek(0)
        music.save(file)
    time.sleep(0.01)
"""
    writers = [python(ours, path, "A"), python(ours, path, "B"), python(tagger, path)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(read_tags(path)) == 30
    assert sum(name.startswith("theirs") for name, _ in mutagen.File(path).tags) == 40
    assert as_played(path)[0] == sound


@pytest.fixture(params=["_copy_attributes", "_exchange"])
def meanwhile(request, monkeypatch):
    """Has something happen once: while the draft is made, or after the last check."""

    def arrange(event):
        step = getattr(file_tags, request.param)

        def interrupted(*arguments):
            monkeypatch.undo()
            event()
            return step(*arguments)

        monkeypatch.setattr(file_tags, request.param, interrupted)

    return arrange


def test_a_file_moved_meanwhile_does_not_come_back(make, tmp_path, meanwhile):
    path = make("a.flac")
    meanwhile(lambda: path.rename(tmp_path / "moved.flac"))
    with pytest.raises(TagError, match="No such file"):
        write_tags(path, TAGS)
    assert list(tmp_path.iterdir()) == [tmp_path / "moved.flac"]


def test_a_file_replaced_meanwhile_keeps_its_edit(make, tmp_path, meanwhile):
    path = make("a.flac")
    edited = MediaFile(shutil.copy(path, tmp_path / "edited.flac"))
    edited.title = "Edited"
    edited.save()
    meanwhile(lambda: (tmp_path / "edited.flac").replace(path))
    assert write_tags(path, TAGS)
    assert (MediaFile(path).title, read_tags(path)) == ("Edited", TAGS)


def test_a_draft_in_use_survives_another_run(tmp_path):
    target = tmp_path / "list.m3u"
    other = "import pathlib, mixcore.atomic as a\nwith a.replacing(pathlib.Path(path)): pass"
    with replacing(target) as draft:
        draft.write_text("mine")
        assert python(other, target).wait() == 0
    assert target.read_text() == "mine"


def test_threads_may_replace_one_target(tmp_path):
    target = tmp_path / "cache"

    def replace(number):
        with replacing(target, sync=False) as draft:
            draft.write_bytes(bytes([number]) * 10_000)
        return target.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert all(seen == seen[:1] * 10_000 for seen in pool.map(replace, range(100)))
    assert list(tmp_path.iterdir()) == [target]
