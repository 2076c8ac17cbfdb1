"""Reading and writing beets' database in bulk, and telling whether it has changed."""

import json
import os
import sqlite3
import time
import zlib
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import islice
from operator import call
from pathlib import Path
from typing import Any

import numpy as np
from beets.dbcore.db import DBAccessError
from beets.dbcore.pathutils import normalize_path_for_db
from beets.library import Album, Item, Library
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.reporting import Reporter

Kind = type[Item] | type[Album]
Change = tuple[int, str, str | float | None]  # An id, a field, and its value or None to remove it.

_WAITING = "timbre: waiting for another program to unlock the library"
_BATCH = 500
_TRIES = 6  # Each waits for as long as beets' `timeout`, 5 s by default.
_MAX_ATTRIBUTE = 10_000  # A damaged value must not fill the memory.
# How far apart two writes must be to get different file times: usually, and on FAT or HFS+.
_FINE_TICK_SECONDS, _COARSE_TICK_SECONDS = 0.02, 2


class Store:
    """Safe to share between threads. SQL is some fifty times faster than beets' objects."""

    def __init__(self, lib: Library, reporter: Reporter) -> None:
        self.lib = lib
        self._reporter = reporter
        # SQLite counts changes for each connection, so all threads ask the same one.
        self._watcher = lib._connection()

    @cached_property
    def file(self) -> Path | None:
        """None for a library in memory."""
        path = Path(os.fsdecode(self.lib.path))
        return path.resolve() if path.is_file() else None

    def version(self) -> tuple[int, int]:
        """Counters of the writes by other connections, and of those by this process."""
        with database_errors(), self.lib.transaction():
            return self._watcher.execute("PRAGMA data_version").fetchone()[0], self.lib.revision

    @contextmanager
    def snapshot(self) -> Iterator[str | None]:
        """Keep the database as it is. Gives a name for this state that holds between processes.

        There is none with a write-ahead log, or in the middle of a write.
        """
        with database_errors(), self.lib.transaction() as transaction:
            if self.lib._connection().in_transaction:
                yield None
                return
            transaction.query("BEGIN")
            try:
                transaction.query("SELECT 1 FROM items LIMIT 1")  # Takes the lock.
                yield self._file_state()
            finally:
                self.lib._connection().commit()

    def _file_state(self) -> str | None:
        # The file is never opened here: closing it would drop all of SQLite's locks on it.
        if self.file is None or self.select("PRAGMA journal_mode")[0][0] == "wal":
            return None
        status = self.file.stat()
        age = time.time() - status.st_mtime
        if status.st_mtime_ns % 10**9 == 0 and age < _COARSE_TICK_SECONDS:
            return None
        if 0 <= age < _FINE_TICK_SECONDS:
            time.sleep(_FINE_TICK_SECONDS - age)
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def read(self, ids: Iterable[int], *names: str, kind: Kind = Item) -> Iterator[Any]:
        """For each of the ids that exists, in order, a named tuple of `id` and these fields.

        A path is absolute. A flexible attribute is its stored text, or "".
        """
        row_type = _row_type("id", *names)
        columns, converters = zip(*(self._column(name, kind) for name in names), strict=True)
        sql = f"SELECT id, {', '.join(columns)} FROM {kind._table} WHERE "
        for batch in batches(map(int, ids)):
            rows = {id_: values for id_, *values in self.select(sql + among("id", batch))}
            for id_ in filter(rows.__contains__, batch):
                yield row_type(id_, *map(call, converters, rows[id_]))

    def _column(self, name: str, kind: Kind) -> tuple[str, Callable[[Any], Any]]:
        if name == "path":
            return "CAST(path AS BLOB)", self._full_path
        if name in kind._fields:
            return name, kind._type(name).from_sql
        sql = f"""(
            SELECT substr(CAST(value AS BLOB), 1, {_MAX_ATTRIBUTE}) FROM {kind._flex_table}
            WHERE entity_id = {kind._table}.id AND key = '{name}'
        )"""
        return sql, lambda value: (value or b"").decode(errors="replace")

    def _full_path(self, stored: bytes | None) -> bytes:
        # beets' own conversion needs a context variable, which is empty in most threads.
        path = (stored or b"").replace(b"/", os.fsencode(os.sep))
        return path and os.path.join(self.lib.directory, path)  # noqa: PTH118

    def attribute(self, key: str, kind: Kind = Item) -> dict[int, Any]:
        """The stored value of a flexible attribute, for each id that has one."""
        # The inner SELECT reads only an index. A scan of the table would read every model.
        keyed = f"SELECT id FROM {kind._flex_table} WHERE key = ? COLLATE NOCASE"
        sql = f"SELECT entity_id, value FROM {kind._flex_table} WHERE id IN ({keyed})"
        return dict(self.select(sql, [key]))

    def novelties(self, kind: Kind = Item) -> dict[int, float]:
        """The stored novelties that are valid, by id."""
        stored = self.attribute(fields.NOVELTY_OF[kind], kind)
        number = cache(kind._type(fields.NOVELTY_OF[kind]).from_sql)
        return {id_: number(text) for id_, text in stored.items() if 0 <= number(text) <= 1}

    def flags(self, kind: Kind = Item) -> dict[int, bool]:
        """True for each id in the inbox, and False for each that has been accepted."""
        stored = self.attribute(fields.FLAG_OF[kind], kind)
        return {id_: bool(as_flag(str(text))) for id_, text in stored.items()}

    def size(self) -> int:
        """The number of tracks."""
        return self.select("SELECT count(*) FROM items")[0][0]

    def columns(self, *names: str) -> list[list[Any]]:
        """Whole columns of the tracks, as stored and in order of id. Quicker than rows."""
        [arrays] = self.select(f"SELECT {', '.join(map(_as_json, names))} FROM items NOT INDEXED")
        return [json.loads(array.decode(errors="replace")) for array in arrays]

    def checksums(self, prefixes: Mapping[str, str]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each attribute, the ids whose value has its prefix, and a checksum of each value."""
        # One pass for all, since reading the table takes longer than the checksums do.
        cases = " ".join(
            f"WHEN key = '{key}' AND value GLOB '{prefix}*' THEN {number}"
            for number, (key, prefix) in enumerate(prefixes.items())
        )
        sql = f"""
            SELECT json_group_array(CASE {cases} ELSE -1 END), json_group_array(entity_id),
                json_group_array(timbre_crc(CAST(value AS BLOB)))
            FROM item_attributes WHERE key IN ({",".join("?" * len(prefixes))}) AND value NOT NULL
        """
        self.lib._connection().create_function("timbre_crc", 1, zlib.crc32)
        [found] = self.select(sql, list(prefixes))
        kinds, ids, checksums = (np.fromstring(text[1:-1], np.int64, sep=",") for text in found)
        return {key: (ids[kinds == n], checksums[kinds == n]) for n, key in enumerate(prefixes)}

    def paths(self) -> dict[bytes, int]:
        """Every track's id, by its absolute path."""
        rows = self.select("SELECT CAST(path AS BLOB), id FROM items")
        return {self._full_path(path): id_ for path, id_ in rows}

    def ids_at(self, paths: Iterable[bytes]) -> Iterator[int]:
        """The ids of those files that are in the library."""
        for batch in batches(paths):
            with self.lib.music_dir_context():
                stored = list(map(normalize_path_for_db, batch))
            sql = f"SELECT id FROM items WHERE path IN ({','.join('?' * len(stored))})"
            yield from (id_ for (id_,) in self.select(sql, stored))

    def album_tracks(self, album_ids: Iterable[int]) -> dict[int, list[int]]:
        """The ids of each album's tracks, in playing order."""
        where = among("album_id", album_ids)
        sql = f"SELECT album_id, id FROM items WHERE {where} ORDER BY disc, track, path"
        tracks: dict[int, list[int]] = {}
        for album, id_ in self.select(sql):
            tracks.setdefault(album, []).append(id_)
        return tracks

    def locations(self, ids: Iterable[int], kind: Kind = Item) -> dict[int, bytes]:
        """Each track's path, or each album's folder."""
        if kind is Item:
            return dict(self.read(ids, "path"))
        firsts = {tracks[0]: album for album, tracks in self.album_tracks(ids).items()}
        return {firsts[id_]: os.path.dirname(path) for id_, path in self.read(firsts, "path")}  # noqa: PTH120

    def select(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """The rows of one statement. For this package only."""
        with database_errors(), self.lib.transaction() as transaction:
            return transaction.query(sql, values)

    def write(self, changes: Mapping[Kind, Iterable[Change]]) -> None:
        """Set and remove attributes, all or nothing. Of two changes to one, the later counts."""
        statements = [one for kind in changes for one in _statements(kind, changes[kind]) if one[1]]
        with database_errors():
            for attempt in range(1, _TRIES + 1) if statements else ():
                try:
                    return self._commit(statements)
                except sqlite3.OperationalError as error:
                    if not _is_lock(error) or attempt == _TRIES:
                        raise
                    if attempt == 1:
                        self._reporter.warn(_WAITING)
        return None

    def _commit(self, statements: list[tuple[str, list[Any]]]) -> None:
        # Left to itself, beets commits after an error too, and if its commit fails it keeps a lock
        # that every later transaction then waits for.
        with self.lib.transaction() as transaction:
            is_ours = not self.lib._connection().in_transaction  # Or else beets ends its own.
            try:
                for sql, runs in statements:
                    transaction.mutate_many(sql, runs)
                if is_ours:
                    transaction.mutate("COMMIT")
            except BaseException:
                with suppress(sqlite3.Error, DBAccessError):
                    if is_ours:
                        transaction.mutate("ROLLBACK")
                raise


@contextmanager
def database_errors() -> Iterator[None]:
    """Turn a locked database or a full disk into one sentence."""
    try:
        yield
    except sqlite3.OperationalError as error:
        cause = "another program has locked it" if _is_lock(error) else error
        raise UserError(f"cannot use the library's database: {cause}") from error


def side_folder(database: Path) -> Path:
    """Where the plugin keeps what it can work out again."""
    return database.with_name(f"{database.name}.timbre-cache")


def as_flag(stored: str) -> bool | None:
    """None if the attribute is absent."""
    return stored.lower() in fields.TRUE_WORDS if stored else None


def genre_list(stored: str | None) -> list[str]:
    """The genres in a value of the `genres` column."""
    return list(Item._type("genres").from_sql(stored))


def artist_list(stored: str | None) -> list[str]:
    """The names in a value of the `artists` column."""
    return list(Item._type("artists").from_sql(stored)) if stored else []


def among(column: str, ids: Iterable[int]) -> str:
    """An SQL condition. The ids are written out because SQLite limits bound values."""
    return f"{column} IN ({','.join(str(int(id_)) for id_ in ids)})"


def batches(values: Iterable[Any]) -> Iterator[list[Any]]:
    """A few at a time, so that no statement holds the database or much memory for long."""
    rest = iter(values)
    return iter(lambda: list(islice(rest, _BATCH)), [])


def _statements(kind: Kind, changes: Iterable[Change]) -> list[tuple[str, list[Any]]]:
    final = {(id_, key): value for id_, key, value in changes}.items()
    # An attribute of a track that has just been removed would pass to the next of its id.
    insert = f"""
        INSERT INTO {kind._flex_table} (entity_id, key, value)
        SELECT id, ?, ? FROM {kind._table} WHERE id = ?
    """
    delete = f"DELETE FROM {kind._flex_table} WHERE entity_id = ? AND key = ?"
    return [
        (insert, [(key, value, id_) for (id_, key), value in final if value is not None]),
        (delete, [place for place, value in final if value is None]),
    ]


def _as_json(name: str) -> str:
    """A column as the bytes of an array. Other programs may have put any bytes in it."""
    return f"CAST(json_group_array(CAST({name} AS {Item._type(name).sql.split()[0]})) AS BLOB)"


@cache
def _row_type(*names: str) -> Any:
    return namedtuple("Row", names)


def _is_lock(error: sqlite3.OperationalError) -> bool:
    # The errors of Python's own sqlite3 module have no code.
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
