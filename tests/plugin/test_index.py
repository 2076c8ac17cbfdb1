"""The index follows the database, whoever writes to it. Most tests open it in this process."""

import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre import index as index_module
from beetsplug.timbre.index import NoMusicError, cache, catalog
from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.service import Service, judge
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.store.database import Store
from mixcore.descriptors import embed
from mixcore.model import PREFIX, TrackModel
from mixcore.tags import UNKNOWN, label
from tests.support.library import STOCKED_TRACKS
from tests.support.trouble import wait_until


@pytest.fixture
def lib(stocked, monkeypatch):
    monkeypatch.setenv("BEETSDIR", str(stocked.home))
    library = Library(stocked.database, str(stocked.directory), set_music_dir=False)
    yield library
    library._close()


def service(lib, exclude="", **options):
    return Service(lib, Settings(exclude=exclude), Reporter(), **options)


def open_index(lib):
    """As a new process would."""
    return service(lib).index.space()


def read_models(lib, ids):
    return [found["timbre_model"] for found in service(lib).index.complete_descriptions(ids)]


def cache_of(lib):
    return cache.Cache(lib.path)


def same_fit(a, b):
    ours, theirs = a.transform.to_arrays(), b.transform.to_arrays()
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


def assert_points_are_current(lib, index):
    expected = index.transform.place(embed(read_models(lib, index.tracks.ids)), index.tracks.tags)
    np.testing.assert_allclose(index.rows, expected, rtol=1e-3, atol=1e-3)


def set_model(beet, id_, text):
    sql = "UPDATE item_attributes SET value = ? WHERE entity_id = ? AND key = 'timbre_model'"
    beet.sql(sql, text, id_)


def with_a_typo(text):
    return text[:999] + ("B" if text[999] == "A" else "A") + text[1000:]


def cache_files(lib):
    return {path.name: path.stat().st_mtime_ns for path in cache_of(lib).folder.iterdir()}


def test_it_holds_every_track_with_its_tags(stocked, lib):
    stocked.sql("UPDATE items SET album_id = NULL, artist = 'Various Artists' WHERE id = 2")
    stocked.sql("UPDATE items SET genres = 'ACID jazz; Pop' WHERE id = 2")
    index = open_index(lib)
    assert index.tracks.ids.tolist() == list(range(1, STOCKED_TRACKS + 1))
    assert_points_are_current(lib, index)
    first = lib.get_item(1)
    assert index.tracks.tags.artist[:2].tolist() == [label(first.artist), UNKNOWN]
    assert index.tracks.tags.album[:2].tolist() == [first.album_id, UNKNOWN]
    assert index.tracks.tags.genre[1] == label("Acid Jazz")
    assert index.tracks.find([5, 999, 1]).tolist() == [4, -1, 0]
    assert index.tracks.rows_of([5, 999, 1]).tolist() == [4, 0]
    texts = stocked.attribute("timbre_model")
    expected = [TrackModel.from_text(texts[id_]).fingerprint for id_ in (9, 3, 9)]
    assert [model.fingerprint for model in read_models(lib, [9, 3, 9])] == expected


def test_an_unchanged_database_is_not_scanned_and_nothing_is_written(lib, monkeypatch):
    before = open_index(lib)
    files = cache_files(lib)
    monkeypatch.delattr(Store, "columns")
    assert np.array_equal(open_index(lib).rows, before.rows)
    assert cache_files(lib) == files


def test_an_unrelated_edit_leaves_the_points_alone(stocked, lib):
    open_index(lib)
    written = cache_files(lib)["points.npz"]
    stocked.sql("UPDATE items SET title = 'Other' WHERE id = 1")
    open_index(lib)
    assert cache_files(lib)["points.npz"] == written


def test_tracks_come_and_go_without_a_new_fit(stocked, lib):
    before = open_index(lib)
    stocked.configure(plugins=[])
    stocked("remove", "-f", f"id:{STOCKED_TRACKS}", ",", "id:7")
    assert open_index(lib).tracks.find([7, STOCKED_TRACKS]).tolist() == [-1, -1]
    stocked.sql("INSERT INTO items (id, artist) VALUES (7, 'New')")
    sql = "INSERT INTO item_attributes (entity_id, key, value) VALUES (7, 'timbre_model', ?)"
    stocked.sql(sql, stocked.attribute("timbre_model")[200])
    after = open_index(lib)
    assert len(after.tracks) == STOCKED_TRACKS - 1
    assert same_fit(before, after)
    assert_points_are_current(lib, after)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_another_model_under_the_same_id_is_noticed(stocked, lib, journal):
    texts = stocked.attribute("timbre_model")
    # While a connection is open, a write-ahead log keeps changes out of the database's file.
    with closing(sqlite3.connect(stocked.database)) as other:
        other.execute(f"PRAGMA journal_mode = {journal}")
        other.execute("SELECT count(*) FROM items").fetchall()
        open_index(lib)
        set_model(stocked, 1, texts[200])
        index = open_index(lib)
    assert_points_are_current(lib, index)


@pytest.mark.parametrize(
    ("column", "value"), [("artist", "Other"), ("album_id", 1), ("genres", "")]
)
def test_many_edits_bring_a_new_fit_of_what_learns_from_them(stocked, lib, column, value):
    def fits():
        index = service(lib).index
        return index.space().trained_on.tolist(), index.detector().trained_on.tolist()

    before = fits()
    stocked.sql(f"UPDATE items SET {column} = ? WHERE id % 100 = 0", value)
    assert fits() == before
    assert_points_are_current(lib, open_index(lib))
    stocked.sql(f"UPDATE items SET {column} = ? WHERE id % 5 = 0", value)
    space, detector = fits()
    assert (space != before[0], detector != before[1]) == (column != "genres", True)


def test_nothing_is_learned_from_excluded_tracks(stocked, lib):
    with_dub = service(lib, exclude="genres:Dub").index.space()
    stocked.sql("DELETE FROM items WHERE genres = 'Dub'")
    shutil.rmtree(cache_of(lib).folder)
    assert same_fit(with_dub, open_index(lib))
    assert len(with_dub.tracks) == STOCKED_TRACKS


def test_after_beets_own_edits_only_what_changed_is_read_again(stocked, lib, monkeypatch):
    def scanned():
        (cache_of(lib).folder / "catalog.npz").unlink()
        return service(lib).index.tracks().to_arrays()

    open_index(lib)
    stocked("modify", "-yWM", "id:1", "artist=Other", "comments=fine")
    stocked("modify", "-yWM", "id:2", "genres=Other", "novel=true")
    with monkeypatch.context() as patch:
        patch.delattr(Store, "checksums")
        patched = service(lib).index.tracks().to_arrays()
    np.testing.assert_equal(patched, scanned())

    stocked("modify", "-yWM", "id:3", "timbre_model!")
    assert 3 not in service(lib).index.tracks().ids
    stocked("modify", "-yWM", "id:1", "comments=before")
    set_model(stocked, 4, "")
    stocked("modify", "-yWM", "id:1", "comments=after")
    assert 4 not in service(lib).index.tracks().ids


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_threads_share_a_service_that_refits_once_and_answers_meanwhile(
    stocked, lib, monkeypatch, journal
):
    stocked.sql(f"PRAGMA journal_mode = {journal}")
    index = service(lib, long_running=True).index
    before, fits, may_finish = index.space(), [], threading.Event()
    recipe = index_module._SPACE

    def slow_fit(*arguments):
        fits.append(arguments)
        assert may_finish.wait(60)
        return recipe.fit(*arguments)

    monkeypatch.setattr(index_module, "_SPACE", replace(recipe, fit=slow_fit))
    with ThreadPoolExecutor(4) as threads:
        for last in 200, 190:
            stocked.sql("DELETE FROM items WHERE id > ?", last)
            for answer in threads.map(lambda _: index.space(), range(8)):
                assert len(answer.tracks) == last
                assert same_fit(answer, before)
    wait_until(lambda: fits)
    assert len(fits) == 1
    may_finish.set()
    wait_until(lambda: len(index.space().trained_on) == 190)


def test_a_small_library_is_fitted_again_after_any_change(stocked, lib):
    stocked.sql("DELETE FROM items WHERE id % 4")
    before = open_index(lib)
    stocked.sql("DELETE FROM items WHERE id = 4")
    assert not same_fit(before, open_index(lib))


def test_damaged_models_count_as_not_analysed_until_they_are_back(stocked, lib):
    open_index(lib)
    texts = stocked.attribute("timbre_model")
    for id_, value in enumerate([texts[1][:-40], "", None, b"\xff\xfe", "tm0.old", PREFIX], 1):
        set_model(stocked, id_, value)
    set_model(stocked, 7, with_a_typo(texts[7]))
    assert open_index(lib).tracks.ids[0] == 8
    files = cache_files(lib)
    assert open_index(lib).tracks.ids[0] == 8
    assert cache_files(lib) == files
    with pytest.raises(UserError, match="id 7"):
        read_models(lib, [7])
    set_model(stocked, 7, texts[7])
    assert open_index(lib).tracks.ids[0] == 7


def test_beet_timbre_redoes_a_model_with_one_wrong_character(stocked):
    text = stocked.attribute("timbre_model")[7]
    set_model(stocked, 7, with_a_typo(text))
    assert "beet timbre" in stocked.error("similar", "id:7")
    assert "1 analysed" in stocked("timbre", "id:7").stderr
    assert stocked.attribute("timbre_model")[7] == text


def flip_a_byte(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 0xFF]) + data[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-30], flip_a_byte])
def test_a_damaged_cache_is_rebuilt(lib, damage):
    shutil.rmtree(cache_of(lib).folder)  # It was fitted with another number of threads.
    before = open_index(lib)
    for path in cache_of(lib).folder.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    after = open_index(lib)
    assert np.array_equal(after.tracks.ids, before.tracks.ids)
    np.testing.assert_allclose(after.rows, before.rows, atol=1e-3)


def test_a_cache_of_another_version_is_not_used(lib, monkeypatch):
    open_index(lib)
    assert cache_of(lib).load("points")
    monkeypatch.setattr(cache, "VERSION", "later")
    assert cache_of(lib).load("points") is None


def test_a_failed_write_keeps_the_old_cache_and_leaves_no_draft(stocked, lib, monkeypatch):
    open_index(lib)
    files = cache_files(lib)

    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    stocked.sql("DELETE FROM items WHERE id = 1")
    assert open_index(lib).tracks.ids[0] == 2
    assert cache_files(lib) == files


def test_commands_work_where_no_cache_can_be_kept(stocked, lib):
    expected = stocked.lines("similar", "id:1")
    shutil.rmtree(cache_of(lib).folder)
    cache_of(lib).folder.touch()
    assert stocked.lines("similar", "id:1") == expected


def test_a_read_only_library_keeps_its_cache_with_the_user(stocked, lib, monkeypatch, tmp_path):
    beside = cache_of(lib).folder
    shutil.rmtree(beside)
    # Permissions would not stop the superuser.
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK and path.exists())
    monkeypatch.setattr(cache, "user_cache_path", lambda name, appauthor: tmp_path / "user" / name)
    open_index(lib)
    assert not beside.exists()
    assert cache_of(lib).folder.is_relative_to(tmp_path / "user")
    monkeypatch.delattr(Store, "columns")
    files = cache_files(lib)
    open_index(lib)
    assert cache_files(lib) == files
    assert "points.npz" in files


def test_two_libraries_in_one_folder_have_their_own(stocked, lib):
    with closing(sqlite3.connect(shutil.copy(stocked.database, stocked.home / "b.db"))) as db, db:
        db.execute("DELETE FROM items WHERE id > 10")
    open_index(lib)
    files = cache_files(lib)
    assert len(stocked.lines("-l", stocked.home / "b.db", "similar", "-n", 50, "id:1")) == 9
    assert cache_files(lib) == files


def test_queries_do_not_need_the_novelty_data(stocked, lib):
    (cache_of(lib).folder / "novelty.npz").unlink(missing_ok=True)
    stocked("similar", "id:1")
    assert "novelty.npz" not in cache_files(lib)


def test_novelty_does_not_depend_on_the_batches(stocked, lib, monkeypatch):
    stocked.sql("UPDATE items SET album_id = iif(id % 9, id % 31 + 1, NULL)")
    chosen, rows = judge.Judge.choose(service(lib)), np.arange(STOCKED_TRACKS)
    at_once = chosen.of_tracks(rows)
    monkeypatch.setattr(judge, "BATCH", 5)
    in_batches = chosen.of_tracks(rows)
    np.testing.assert_allclose(in_batches.score, at_once.score, rtol=1e-3)
    np.testing.assert_allclose(in_batches.album_score, at_once.album_score, rtol=1e-3)


def test_it_refuses_a_library_past_the_supported_size(stocked, lib, monkeypatch):
    monkeypatch.setattr(catalog, "MAX_TRACKS", STOCKED_TRACKS - 1)
    stocked.sql("UPDATE items SET title = 'Other' WHERE id = 1")
    with pytest.raises(UserError, match=r"has 224 tracks.*supports up to 223"):
        open_index(lib)


def test_a_tag_that_is_not_utf_8_stops_no_command(stocked):
    stocked.sql("UPDATE items SET artist = ?1, genres = ?1 WHERE id = 1", "Café".encode("latin-1"))
    assert len(stocked.lines("similar", "-n", 3, "id:1")) == 3
    assert len(stocked.lines("novel", "--all", "id:1..8")) == 8


def test_it_says_why_there_is_nothing_to_index(stocked, lib):
    stocked.sql("DELETE FROM item_attributes")
    with pytest.raises(NoMusicError, match="beet timbre"):
        open_index(lib)
    stocked.sql("DELETE FROM items")
    with pytest.raises(NoMusicError, match="empty"):
        open_index(lib)
