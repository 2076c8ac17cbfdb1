import hashlib
import socket
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

from mixcore.errors import WeightsError
from mixcore.network import files
from mixcore.network.files import MEMBER, MIRROR_VARIABLE, download, downloaded, read_weights
from tests.support.weights import mirror

DATA = np.random.default_rng(0).integers(0, 9, 20_000, np.uint8).tobytes()


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """The user's data folder. DATA stands in for the weights, and their real host is unknown."""
    monkeypatch.setattr(files, "SHA256", hashlib.sha256(DATA).hexdigest())
    monkeypatch.setattr(files, "REPOSITORY", "")
    monkeypatch.setattr(files, "user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.delenv(MIRROR_VARIABLE, raising=False)
    return tmp_path / "data"


@pytest.fixture
def serving(monkeypatch):
    @contextmanager
    def serve(data, **options):
        with mirror(data, **options) as server:
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            yield server

    return serve


def put(folder, data):
    (folder / MEMBER).parent.mkdir(parents=True)
    (folder / MEMBER).write_bytes(data)


def pack(path, data, member=MEMBER):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, data)
    return path


@pytest.mark.parametrize("below", ["", "musicnn", "musicnn/MSD_musicnn", MEMBER])
def test_weights_are_found_in_a_folder(tmp_path, below):
    put(tmp_path, DATA)
    assert read_weights(tmp_path / below) == DATA


def test_weights_are_found_in_the_wheel(tmp_path):
    assert read_weights(str(pack(tmp_path / "musicnn.whl", DATA))) == DATA


def test_a_wrong_source_is_named_with_the_cause(tmp_path):
    put(tmp_path / "cut", DATA[:-1])
    (tmp_path / "empty").mkdir()
    (tmp_path / "text").write_text("weights")
    causes = {
        tmp_path / "missing": "no weights",
        tmp_path / "empty": "no weights",
        tmp_path / "cut": "are damaged",
        tmp_path / "text": "not musicnn's wheel",
        tmp_path / ("long" * 99): "cannot read|no weights",
        pack(tmp_path / "other.whl", DATA, "other/module.py"): "no weights",
        pack(tmp_path / "changed.whl", DATA + b"!"): "are damaged",
    }
    for source, cause in causes.items():
        with pytest.raises(WeightsError, match=cause) as caught:
            read_weights(source)
        assert str(source) in str(caught.value)


def test_a_damaged_wheel_is_refused_or_still_right(tmp_path):
    path = pack(tmp_path / "musicnn.whl", DATA)
    original, errors = path.read_bytes(), []
    for at in [*range(150), *range(len(original) - 150, len(original))]:
        for byte in 12, 14, 255:  # The first two name other kinds of compression.
            path.write_bytes(original[:at] + bytes([byte]) + original[at + 1 :])
            try:
                assert read_weights(path) == DATA
            except WeightsError as error:
                errors.append(str(error))
    assert len(errors) > 450
    assert not [error for error in errors if error.endswith("None")]


def test_the_download_is_made_once_and_again_when_damaged(serving, home, capsys):
    assert downloaded() is None
    with serving(DATA) as server:
        assert download() == download() == downloaded()
        assert len(server.requests) == 1
        (home / MEMBER).write_bytes(b"damaged")
        assert read_weights(download()) == DATA
        assert len(server.requests) == 2
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"data": b"<html>Please log in"}, "not the expected file"),
        ({"data": b"", "status": 503}, "answers 503"),
        ({"data": DATA[:5_000], "length": len(DATA)}, "connection failed"),
    ],
)
def test_a_bad_download_leaves_nothing(serving, home, answer, cause):
    with serving(**answer), pytest.raises(WeightsError, match=cause):
        download()
    assert downloaded() is None
    assert not [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize("listening", [False, True])
def test_a_server_that_refuses_or_never_answers(monkeypatch, listening):
    monkeypatch.setattr(files, "TIMEOUT_SECONDS", 0.1)
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        monkeypatch.setenv(MIRROR_VARIABLE, f"http://127.0.0.1:{server.getsockname()[1]}")
        with pytest.raises(WeightsError, match=r"cannot download http://127.* connection failed"):
            download()


def test_a_data_folder_that_cannot_be_made(serving, home):
    home.write_text("a file in the way")
    with serving(DATA), pytest.raises(WeightsError, match=r"cannot save .*: \w+ "):
        download()
