"""Models in the files' tags."""

import av
import numpy as np
import pytest
from mediafile import MediaFile

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_album, write_track
from mixcore.file_tags import read_tags, write_tags
from mixcore.synth import synthesise
from tests.support.beet import Beet

CODECS = {
    "1.mp3": "libmp3lame",
    "2.flac": "flac",
    "3.m4a": "aac",
    "4.m4a": "alac",
    "5.opus": "libopus",
    "6.wav": "pcm_s16le",
}


@pytest.fixture
def mixed_album(tmp_path):
    folder = tmp_path / "mixed"
    folder.mkdir()
    for number, (name, codec) in enumerate(CODECS.items()):
        sound = synthesise("rock", 1, number, seconds=4).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.sample_rate = 24_000
        with av.open(str(folder / name), "w") as file:
            stream = file.add_stream(codec, rate=24_000, layout="mono")
            file.mux([*stream.encode(frame), *stream.encode(None)])
    write_track(folder / "7.ogg", synthesise("rock", 1, 7, seconds=4))
    for path in folder.iterdir():
        tags = MediaFile(path)
        tags.update({"title": path.stem, "artist": "Band", "album": "Mixed"})
        tags.save()
    return folder


def tags_of(beet):
    return {id_: read_tags(path).get("TIMBRE_MODEL") for id_, path in beet.paths().items()}


def test_a_second_library_needs_no_analysis(beet, mixed_album, tmp_path):
    originals = {path: path.read_bytes() for path in mixed_album.iterdir()}
    beet.configure(timbre={"write": True})
    beet("import", "-A", mixed_album)
    models = beet.attribute(fields.MODEL)
    assert len(models) == 7
    assert tags_of(beet) == models | {6: None}
    assert beet.paths()[6].read_bytes() == originals[mixed_album / "6.wav"]
    assert {path: path.read_bytes() for path in originals} == originals
    assert beet.lines("timbre", "--pretend") == []

    second = Beet(tmp_path / "second")
    assert "1 track analysed, 6 modelled already" in second("import", "-A", beet.directory).stderr
    assert sorted(second.attribute(fields.MODEL).values()) == sorted(models.values())


def test_no_file_gets_a_tag_until_asked(beet, tmp_path):
    beet.configure(plugins=["timbre", "echo"])
    beet("import", "-q", write_album(tmp_path, "rock", tracks=2))
    beet("modify", "-y", "year=1999")
    beet("write", "--force")
    assert len(beet.attribute(fields.MODEL)) == 2
    assert all(b"TIMBRE" not in path.read_bytes().upper() for path in beet.paths().values())

    beet.configure(timbre={"write": True})
    assert "0 analysed" in beet("timbre").stderr
    assert tags_of(beet) == beet.attribute(fields.MODEL)
    mtimes = [(int(path.stat().st_mtime),) for path in beet.paths().values()]
    assert beet.sql("SELECT mtime FROM items") == mtimes


def test_an_import_without_writing_writes_no_model(beet, tmp_path):
    beet.configure(timbre={"write": True})
    beet("import", "-AW", write_album(tmp_path, "rock", tracks=1))
    assert beet.attribute(fields.MODEL)
    assert tags_of(beet) == {1: None}


def test_a_wrong_model_in_a_tag_is_ignored(beet, tmp_path):
    files = beet.add(write_album(tmp_path, "rock"))
    beet("timbre")
    models = beet.attribute(fields.MODEL)
    beet.sql("DELETE FROM item_attributes")
    for id_, text in {1: models[1], 2: models[1], 3: models[3][:-20], 4: "x" * 10**6}.items():
        write_tags(files[id_], {"TIMBRE_MODEL": text})
    done = beet("timbre").stderr
    assert "3 analysed, 0 failed, 1 read from tags" in done
    assert beet.attribute(fields.MODEL) == models
