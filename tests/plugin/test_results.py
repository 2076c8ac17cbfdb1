"""Tempo, energy and the pretrained network, from the file to the query."""

import shutil

import numpy as np
import pytest

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_album, write_track
from mixcore import results
from mixcore.file_tags import read_tags
from mixcore.network.files import read_weights
from mixcore.synth import synthesise
from tests.support.beet import Beet
from tests.support.weights import mirror, wheel


@pytest.fixture
def album(tmp_path):
    """A dance track, and a noise without a beat."""
    album = write_album(tmp_path / "in", "techno", tracks=1, seconds=12)
    noise = np.random.default_rng(0).normal(0, 0.1, 12 * 22_050)
    write_track(album / "02.flac", noise, title="Noise", album="Techno 1.1", track=2)
    return album


def stored(beet):
    return {name: beet.attribute(name) for name in results.NAMES}


def test_the_plugin_knows_every_result_as_a_field():
    assert set(results.NAMES) <= set(fields.ITEM_FIELDS)


def test_tempo_and_energy_can_be_asked_for(beet, album):
    beet("import", "-A", album)
    assert beet.lines("ls", "-f", "$id", "timbre_bpm:110..150") == ["1"]
    assert list(beet.attribute(fields.BPM)) == [1]
    assert beet.lines("ls", "-f", "$id", "timbre_energy:0..1", "timbre_energy-") == ["1", "2"]
    assert beet.sql("SELECT DISTINCT bpm FROM items") == [(0,)]
    assert not beet.attribute(fields.EMBEDDING)
    assert beet.lines("timbre", "--pretend") == []
    assert "Pretrained network: off (`beet timbre --download`" in beet("timbre", "-s").stdout


def test_a_damaged_result_is_made_again(beet, album):
    beet("import", "-A", album)
    before = stored(beet)
    beet("modify", "-yWM", "id:1", "timbre_signature=ts1.broken", "timbre_bpm=1")
    assert "0 analysed, 0 failed, 1 completed, 1 up to date" in beet("timbre").stderr
    assert stored(beet) == before


def test_the_download_turns_the_network_on_for_old_and_new_music(beet, album, tmp_path):
    beet("import", "-A", album)
    models = beet.attribute(fields.MODEL)
    with mirror(read_weights(wheel())) as server:
        beet.env |= server.env
        beet("timbre")
        assert not server.requests
        assert "0 analysed, 0 failed, 1 completed" in beet("timbre", "--download", "id:1").stderr
        assert "network: on; it has heard 1 of" in beet("timbre", "--status").stdout
        assert len(beet.json("similar", "")) == 2
        assert "1 completed, 1 up to date" in beet("timbre", "--download").stderr
        beet("import", "-A", write_album(tmp_path / "new", "folk", tracks=1))
        assert len(server.requests) == 1
    assert [len(text) <= 400 for text in beet.attribute(fields.EMBEDDING).values()] == [True] * 3
    assert beet.attribute(fields.MODEL).items() > models.items()
    moods = beet.attribute(fields.MOODS)
    instrumental = [str(id_) for id_ in moods if "instrumental" in moods[id_]]
    assert instrumental
    assert beet.lines("ls", "-f", "$id", "timbre_moods:instrumental", "id+") == instrumental


def test_a_second_machine_without_the_weights_gets_everything_from_the_tags(beet, album, tmp_path):
    beet.configure(timbre={"pretrained": str(wheel()), "write": True})
    beet("import", "-A", album)
    assert read_tags(beet.paths()[1])["TIMBRE_EMBEDDING"] == beet.attribute(fields.EMBEDDING)[1]

    second = Beet(tmp_path / "second")
    assert "0 tracks analysed" in second("import", "-A", beet.directory).stderr
    assert stored(second) == stored(beet)
    second("timbre", "--force")
    assert stored(second) == stored(beet)

    write_track(second.paths()[1], synthesise("folk", seconds=5))
    second("timbre")
    assert list(second.attribute(fields.EMBEDDING)) == [2]
    assert 1 not in second.attribute(fields.MOODS)


def test_wrong_weights_get_one_sentence_and_never_cost_an_import(beet, album):
    wrong = shutil.copy(album / "01.flac", beet.home / "wrong.whl")
    beet.configure(timbre={"pretrained": str(wrong)})
    assert beet("import", "-A", album).stderr.count("wrong.whl is damaged") == 1
    assert len(beet.attribute(fields.MODEL)) == 2
    [line] = beet.error("timbre").splitlines()
    assert "wrong.whl is damaged" in line
    assert "timbre.pretrained" in beet.error("timbre", "--download")

    beet.configure(timbre={"pretrained": None})
    with mirror(b"something else") as server:
        beet.env |= server.env
        [line] = beet.error("timbre", "--download").splitlines()
    assert "is not the expected file" in line
    assert "network: off" in beet("timbre", "--status").stdout
