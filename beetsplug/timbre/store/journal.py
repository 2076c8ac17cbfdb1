"""A note of which fields the last `beet` commands changed, so that the index rereads only those.

The note holds only if it leads up to the database's present state, so losing it does no harm.
"""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from beets.library import Library
from beets.ui import UserError

from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.store.database import Store, side_folder
from mixcore.atomic import replacing

COLUMNS = "id", "album_id", "genres", "artist", "artists", "mb_artistid"  # The ones it watches.
_NAME = "changes.json"
_STATES_KEPT = 50
# Temporary triggers are not stored in the database, and see all that this one connection writes.
_TRIGGERS = [
    *((f"UPDATE OF {column} ON items", f"'{column}'") for column in COLUMNS),
    ("INSERT ON items", "'id'"),
    ("DELETE ON items", "'id'"),
    ("INSERT ON item_attributes", "NEW.key"),
    ("UPDATE ON item_attributes", "'id'"),
    ("DELETE ON item_attributes", "OLD.key"),
]


class Journal:
    """Follows one command, from when beets has opened the library to when it is done."""

    def __init__(self) -> None:
        self._start: tuple[Store, str, tuple[int, int]] | None = None
        self._changed: set[str] = set()

    def begin(self, lib: Library) -> None:
        store, connection = Store(lib, Reporter()), lib._connection()
        if store.file and side_folder(store.file).is_dir():
            with suppress(UserError, sqlite3.Error, OSError), store.snapshot() as state:
                connection.create_function("timbre_changed", 1, self._changed.add)
                for number, (event, field) in enumerate(_TRIGGERS):
                    body = f"BEGIN SELECT timbre_changed(CAST({field} AS TEXT)); END"
                    connection.execute(f"CREATE TEMP TRIGGER timbre_{number} AFTER {event} {body}")
                self._start = (store, state, store.version()) if state else None

    def end(self) -> None:
        if self._start is None or self._start[2][1] == self._start[0].lib.revision:
            return
        store, before, (by_others, _) = self._start
        with suppress(UserError, OSError), store.snapshot() as state:
            if state and store.file and store.version()[0] == by_others:
                earlier = [*_read(store, before).items(), (before, [])][-_STATES_KEPT:]
                since = {then: [*self._changed.union(fields)] for then, fields in earlier}
                with replacing(side_folder(store.file) / _NAME, sync=False) as draft:
                    draft.write_text(json.dumps({state: since}))


def is_unchanged(store: Store, then: str, now: str, fields: Iterable[str]) -> bool:
    """Is it known that between two states no track came or went, and none of the fields changed?"""
    changed = [] if then == now else _read(store, now).get(then)
    return changed is not None and {"id", *fields}.isdisjoint(changed)


def _read(store: Store, state: str) -> dict[str, list[str]]:
    """For earlier states, the fields that changed on the way to this one."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if store.file:
            return dict(json.loads((side_folder(store.file) / _NAME).read_bytes())[state])
    return {}
