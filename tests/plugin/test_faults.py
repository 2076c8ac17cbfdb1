"""Real processes, under faults."""

import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import mixcore
from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_album, write_track
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.workers import Workers
from mixcore.synth import synthesise
from mixcore.worker import Failed, Job
from tests.support.trouble import wait_until

resource = pytest.importorskip("resource", reason="these faults are made with POSIX signals")

# Far below the hang and the timeout that a process must not wait for, and generous to a busy CI.
PROMPTLY = 20


@pytest.fixture
def album(tmp_path):
    return write_album(tmp_path / "in", "rock", seconds=3)


@contextmanager
def running(beet, *arguments):
    # A test run in the background of a shell ignores Ctrl-C, and its children would too.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with beet.start(*arguments, start_new_session=True, preexec_fn=listen) as process:
        try:
            yield process
        finally:
            process.kill()


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    _, told = process.communicate(timeout=PROMPTLY)
    assert "Traceback" not in told
    return told


def limited(kind, most):
    return {"preexec_fn": partial(resource.setrlimit, kind, (most, most))}


def in_place(beet):
    files = beet.paths().values()
    return sum(path.is_relative_to(beet.directory) and path.exists() for path in files)


def test_an_import_outlives_its_workers(beet, trouble, tmp_path):
    album = write_album(tmp_path, "rock", tracks=5, seconds=3)
    beet.configure(timbre={"timeout": 3})
    trouble.plan(crash="01.flac", hang="02.flac", kill="03.flac", bug="04.flac")
    told = beet("import", "-A", album, **limited(resource.RLIMIT_CORE, 0)).stderr
    assert [told.count(f"0{track}.flac") for track in range(1, 6)] == [1, 1, 1, 1, 0]
    errors = beet.attribute(fields.ERROR)
    for id_, cause in enumerate(["crashed", "timed out", "killed", "a bug"], start=1):
        assert cause in errors[id_]
    assert in_place(beet) == 5
    assert not trouble.survivors()

    trouble.plan()
    beet("timbre")
    assert set(beet.attribute(fields.MODEL)) == {2, 3, 4, 5}


def test_a_bus_error_is_a_crash_and_is_not_tried_again(beet, album, trouble):
    trouble.plan(bus="01.flac")
    beet("import", "-A", album, **limited(resource.RLIMIT_CORE, 0))
    assert beet.attribute(fields.ERROR) == {1: "the decoder crashed (SIGBUS)"}
    assert beet.lines("timbre", "--pretend") == []


def test_a_crash_is_known_by_windows_exit_code(monkeypatch):
    process = Mock(returncode=0xC0000005)
    monkeypatch.setattr(subprocess, "Popen", Mock(return_value=process))
    monkeypatch.setattr(pickle, "load", Mock(side_effect=[None, EOFError]))
    with Workers(Settings(threads=1)) as workers:
        outcome = workers.submit(Job("song.mp3", 30)).result(PROMPTLY)
    assert outcome == Failed("the decoder crashed (access violation)", lasting=True)


def test_neither_a_slow_start_nor_a_long_file_is_a_hang(beet, trouble, tmp_path):
    write_track(tmp_path / "long.flac", np.tile(synthesise("rock", 1, 1, seconds=5), 20))
    beet.configure(timbre={"timeout": 3, "seconds": "all"})
    beet.env |= {"SLOW_START": "4", "SLOW_BLOCKS": "0.5"}
    assert "1 track analysed" in beet("import", "-A", tmp_path / "long.flac").stderr
    assert len(trouble.pids("block")) * 0.5 > 3


def test_workers_that_cannot_start_are_given_up(beet, album, trouble):
    beet.env["FALSE_START"] = "yes"
    assert beet("import", "-A", album).stderr.count("cannot start") == 4
    assert len(trouble.pids()) == 3
    assert in_place(beet) == 4
    assert len(beet.lines("timbre", "--pretend")) == 4


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_finished_work_survives(beet, album, trouble, how):
    files = beet.add(album)
    trouble.plan(hang=files[3].name)
    with running(beet, "timbre") as process:
        wait_until(lambda: trouble.pids("hang") and len(beet.attribute(fields.MODEL)) == 2, process)
        if how == "Ctrl-C":
            assert "Stopped after" in press_ctrl_c(process)
    wait_until(lambda: not trouble.survivors(), seconds=PROMPTLY)

    trouble.plan()
    assert "2 analysed, 0 failed, 2 up to date" in beet("timbre").stderr


@pytest.mark.parametrize(("threaded", "option"), [(True, "-A"), (False, "-A"), (True, "-q")])
def test_ctrl_c_ends_an_import_with_a_hung_worker(beet, album, trouble, tmp_path, threaded, option):
    beet.configure(threaded=threaded, plugins=["timbre", "echo"])
    later = write_album(tmp_path / "in", "rock", 2, seconds=3)
    trouble.plan(hang=f"{later.name}/01.flac")
    with running(beet, "import", option, album.parent) as process:
        wait_until(lambda: trouble.pids("hang") and in_place(beet) == 4, process)
        press_ctrl_c(process)
    wait_until(lambda: not trouble.survivors(), seconds=PROMPTLY)
    assert len(beet.paths()) == len(beet.attribute(fields.MODEL)) == 4


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM items"])
def test_a_locked_database(beet, album, lock):
    beet.add(album)
    beet.configure(timeout=0.05)
    with closing(sqlite3.connect(beet.database, isolation_level=None)) as other:
        for statement in lock.split(";"):
            other.execute(statement).fetchall()
        assert "another program has locked it" in beet.error("timbre")
    assert beet.attribute(fields.MODEL) == {}


def test_a_lock_that_passes_is_waited_for(beet, album):
    beet.add(album)
    beet.configure(timeout=2)
    with closing(sqlite3.connect(beet.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with running(beet, "timbre") as process:
            assert "waiting for another program" in process.stderr.readline()
            other.execute("COMMIT")
            assert "4 analysed" in process.communicate()[1]
    assert len(beet.attribute(fields.MODEL)) == 4


def test_a_full_disk(beet, album):
    beet("import", "-A", album)
    models = beet.attribute(fields.MODEL)
    sounds = [path.read_bytes() for path in beet.paths().values()]
    beet.configure(timbre={"write": True})
    beet.env["PYTHONDONTWRITEBYTECODE"] = "1"  # Python would leave empty .pyc files.
    told = beet.error("timbre", "--force", **limited(resource.RLIMIT_FSIZE, 0))
    assert "cannot write the model to" in told
    assert "cannot use the library's database" in told
    assert beet.sql("PRAGMA integrity_check") == [("ok",)]
    assert beet.attribute(fields.MODEL) == models
    assert [path.read_bytes() for path in beet.paths().values()] == sounds


def test_an_install_where_nothing_can_be_cached(beet, album, tmp_path):
    install = tmp_path / "install"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(mixcore.__file__).parent, install / "mixcore", ignore=ignored)
    # Files in the folders' places stop even root, which permissions would not.
    for package in list(install.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    blocked = str(install / "mixcore" / "__pycache__")
    beet.env |= {"HOME": blocked, "XDG_CACHE_HOME": blocked}
    beet.env["PYTHONPATH"] += f"{os.pathsep}{install}"
    beet.env.pop("NUMBA_CACHE_DIR", None)
    (beet.home / "library.db.timbre-cache").touch()
    told = beet("import", "-A", album).stderr
    assert "4 tracks analysed" in told
    assert "unexpected" not in told
    assert not list(tmp_path.rglob("*.nbi"))


def test_500_bad_files_with_few_descriptors(beet, album):
    beet.add(album)
    sound = (album / "01.flac").read_bytes()
    contents = [b"", b"not music", sound[:60], bytes(range(256)) * 20]
    for number in range(500):
        (beet.directory / f"{number}.flac").write_bytes(contents[number % 4])
    beet.sql(
        "WITH RECURSIVE n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n LIMIT 500)"
        " INSERT INTO items (id, path) SELECT -1 - i, CAST(i || '.flac' AS BLOB) FROM n"
    )
    # Too few for that many workers.
    told = beet("timbre", "--threads", 8, **limited(resource.RLIMIT_NOFILE, 14)).stderr
    assert "504 tracks: 4 analysed, 500 failed" in told
    assert not any("again" in line for line in beet.lines("timbre", "--status"))


@pytest.mark.parametrize(
    ("broken", "models"),
    [
        ("workers.Workers.submit", 0),
        ("store.database.Store._commit", 0),
        ("importing.review.trusted_judge service.Service.refresh", 4),
        ("importing.review.Review._replaced_by", 4),
    ],
)
def test_a_bug_never_costs_the_import(beet, album, broken, models):
    targets = [f"beetsplug.timbre.{name}" for name in broken.split()]
    beet.configure(plugins=["timbre", "echo", "sabotage"], sabotage=targets)
    assert beet("import", album).stderr.count("a bug") == 1
    assert in_place(beet) == 4
    assert len(beet.attribute(fields.MODEL)) == models
