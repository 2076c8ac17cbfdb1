"""Changing the plugin's attributes by SQL: in batches, all or nothing, and without events."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from beets.dbcore.db import DBAccessError
from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre.console import note

_TRIES = 6  # Each waits for as long as beets' `timeout`, 5 s by default.

Table = Literal["item", "album"]
Change = tuple[int, str, str | float | None]  # An id, a field, and its value or None to remove it.
Statement = tuple[str, Sequence[tuple[Any, ...]]]  # SQL, and the values for each of its runs.


@contextmanager
def database_errors() -> Iterator[None]:
    """Turn a locked database or a full disk into one sentence."""
    try:
        yield
    except sqlite3.OperationalError as error:
        cause = "another program has locked it" if _is_lock(error) else error
        raise UserError(f"cannot use the library's database: {cause}") from error


def attribute_statements(table: Table, changes: Iterable[Change]) -> list[Statement]:
    """Of two changes to one attribute, the later counts."""
    final = {(id_, key): value for id_, key, value in changes}.items()
    return [
        (
            # An attribute of a track that has just been removed would pass to the next of its id.
            f"INSERT INTO {table}_attributes (entity_id, key, value)"
            f" SELECT id, ?, ? FROM {table}s WHERE id = ?",
            [(key, value, id_) for (id_, key), value in final if value is not None],
        ),
        (
            f"DELETE FROM {table}_attributes WHERE entity_id = ? AND key = ?",
            [(id_, key) for (id_, key), value in final if value is None],
        ),
    ]


def write_attributes(lib: Library, table: Table, changes: Iterable[Change]) -> None:
    """Set and remove attributes in one transaction. Raises UserError."""
    commit(lib, attribute_statements(table, changes))


def commit(lib: Library, statements: Iterable[Statement]) -> None:
    """Run the statements in one transaction, waiting a while for a lock. Raises UserError."""
    statements = [(sql, runs) for sql, runs in statements if runs]
    with database_errors():
        for attempt in range(1, _TRIES + 1):
            try:
                return _commit(lib, statements) if statements else None
            except sqlite3.OperationalError as error:
                if not _is_lock(error) or attempt == _TRIES:
                    raise
                if attempt == 1:
                    note("timbre: waiting for another program to unlock the library")
    return None


def _commit(lib: Library, statements: list[Statement]) -> None:
    # Left to itself, beets commits after an error too, and if its commit fails it keeps a lock
    # that every later transaction then waits for.
    with lib.transaction() as tx:
        try:
            for sql, runs in statements:
                tx.mutate_many(sql, runs)
            tx.mutate("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error, DBAccessError):
                tx.mutate("ROLLBACK")
            raise


def _is_lock(error: sqlite3.OperationalError) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
