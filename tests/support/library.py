"""Fixtures for a stocked, modelled, synthetic library.

It has 224 tracks of 5 seconds: 4 styles (rock, techno, dub, folk) of 7 artists, each with 2 albums
of 4 tracks. They are named like "Rock Band 3 - Rock 3.1 - Rock Song 3.1.4", with the genre "Rock".
"""

import os
import shutil

import pytest
from filelock import FileLock

from beetsplug.timbre.demo.music import write_collection
from mixcore.analysis import analyse
from tests.support.beet import Beet

STOCKED_TRACKS = 224


@pytest.fixture(scope="session")
def stocked_home(tmp_path_factory):
    """The original of the stocked library, which all the processes of a test run share."""
    run = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run = run.parent
    with FileLock(run / "stocked.lock"):
        if not (run / "stocked").exists():
            draft = tmp_path_factory.mktemp("stocking")
            beet = Beet(draft / "home")
            beet.configure({"import": {"move": True}}, timbre={"auto": False})
            beet("import", "-A", write_collection(draft / "incoming"))
            for id_, path in beet.sql("SELECT id, path FROM items"):
                beet.sql(
                    "INSERT INTO item_attributes (entity_id, key, value) VALUES (?, ?, ?)",
                    id_,
                    "timbre_model",
                    analyse(beet.directory / os.fsdecode(path)).to_text(),
                )
            beet.home.rename(run / "stocked")
    return run / "stocked"


@pytest.fixture
def stocked(stocked_home, tmp_path):
    """A `Beet` on the test's own copy of the stocked library."""
    beet = Beet(shutil.copytree(stocked_home, tmp_path / "stocked"))
    yield beet
    shutil.rmtree(beet.directory, ignore_errors=True)  # 30 MB a test would add up.
