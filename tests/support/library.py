"""Fixtures for a stocked synthetic library, modelled by a real import.

It has 224 tracks of 5 seconds: 4 styles (rock, techno, dub, folk) of 7 artists, each with 2 albums
of 4 tracks. They are named like "Rock Band 3 - Rock 3.1 - Rock Song 3.1.4", with the genre "Rock".
"""

import os
import shutil
from contextlib import contextmanager

import pytest
from filelock import FileLock

from beetsplug.timbre.demo.music import FOREIGN_STYLE, write_album, write_collection
from tests.support.beet import Beet

STOCKED_TRACKS = 224


def _built_once(tmp_path_factory, name, write_music, start=None):
    """The home of a library that all the processes of a test run share."""
    run = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run = run.parent
    with FileLock(run / f"{name}.lock"):
        if not (run / name).exists():
            draft = tmp_path_factory.mktemp("draft")
            beet = Beet(shutil.copytree(start, draft / "home") if start else draft / "home")
            beet.configure({"import": {"move": True}})
            result = beet("import", "-A", write_music(draft / "incoming"))
            assert len(beet.attribute("timbre_model")) >= STOCKED_TRACKS, result.stderr[-1000:]
            beet.home.rename(run / name)
    return run / name


@contextmanager
def _copy(home, tmp_path):
    beet = Beet(shutil.copytree(home, tmp_path / home.name))
    yield beet
    shutil.rmtree(beet.directory, ignore_errors=True)  # 30 MB a test would add up.


@pytest.fixture(scope="session")
def stocked_home(tmp_path_factory):
    return _built_once(tmp_path_factory, "stocked", write_collection)


@pytest.fixture(scope="session")
def flagged_home(tmp_path_factory, stocked_home):
    def write_music(folder):
        return write_album(folder, FOREIGN_STYLE, 8)

    return _built_once(tmp_path_factory, "flagged", write_music, stocked_home)


@pytest.fixture
def stocked(stocked_home, tmp_path):
    """A `Beet` on the test's own copy of the stocked library."""
    with _copy(stocked_home, tmp_path) as beet:
        yield beet


@pytest.fixture
def flagged(flagged_home, tmp_path):
    """The same after a second import, which has flagged the album "Ambient 8.1"."""
    with _copy(flagged_home, tmp_path) as beet:
        yield beet
