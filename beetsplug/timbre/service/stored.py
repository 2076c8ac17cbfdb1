"""What the library has stored of each track's analysis, and when that has to be done again."""

import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Self

from beets import util
from beets.library import Item

from beetsplug.timbre import fields
from beetsplug.timbre.store.database import Change, Store
from mixcore.errors import ModelError
from mixcore.model import PREFIX, TrackModel
from mixcore.results import NAMES, Results
from mixcore.worker import Failed, Outcome

_IN_TAGS = ":tagged"
_CHECKSUMMED = fields.MODEL, fields.SIGNATURE, fields.EMBEDDING


class State(Enum):
    CURRENT = auto()
    UNCHECKED = auto()  # It has a model, but its file has changed, perhaps only in the tags.
    AWAY = auto()  # It has a model, and its file cannot be found.
    FAILED = auto()  # And its file has not changed since.
    WANTING = auto()  # No valid model, and a try may succeed.


@dataclass(frozen=True)
class Stored:
    """A track's attributes as they are in the database, valid or not. An absent one is ""."""

    id: int
    path: bytes
    results: Results
    error: str = ""
    stamp: str = ""
    novelty: str = ""

    @classmethod
    def of_item(cls, item: Item) -> Self:
        results = {name: str(item.get(name, "", with_album=False)) for name in NAMES}
        return cls(item["id"], item.path, results)

    @cached_property
    def has_model(self) -> bool:
        # The stamp's checksum spares parsing every model of a large library.
        if self._checksum in self.stamp.split(":"):
            return self.results[fields.MODEL].startswith(PREFIX)
        try:
            TrackModel.from_text(self.results[fields.MODEL])
        except ModelError:
            return False
        return True

    @cached_property
    def _checksum(self) -> str:
        return _checksum(self.results)

    @property
    def in_tags(self) -> bool:
        return self.stamp.endswith(_IN_TAGS)

    def is_complete(self, *, with_network: bool) -> bool:
        """Has it all that an analysis would give now? That includes the tempo, if it has one."""
        has_embedding = self.results[fields.EMBEDDING] or not with_network
        return bool(
            self.results[fields.SIGNATURE] and self.results[fields.ENERGY] and has_embedding
        )

    def state(self) -> State:
        file = file_state(self.path)
        unchanged = self.stamp.removesuffix(_IN_TAGS) == f"{file}:{self._checksum}"
        if unchanged and self.error:
            return State.FAILED
        if not self.has_model:
            return State.WANTING
        if file is None:
            return State.AWAY
        return State.CURRENT if unchanged else State.UNCHECKED

    def changes_sound(self, results: Results) -> bool:
        """Would these results describe the track otherwise than the stored ones?"""
        names = fields.MODEL, fields.EMBEDDING
        return any(results.get(name, "") != self.results[name] for name in names)

    def changes(self, outcome: Outcome, file: str | None) -> list[Change]:
        """What to store for an outcome that the file gave when it was in that state."""
        values: dict[str, str | None]
        if not isinstance(outcome, Failed):
            new = outcome.results
            values = {key: new.get(key) for key in NAMES if new.get(key, "") != self.results[key]}
            values |= {fields.ERROR: None, fields.STAMP: make_stamp(file, new)}
            if self.changes_sound(new):
                values[fields.NOVELTY] = None
        elif self.has_model:  # The file may be repaired or restored, and the model fit it again.
            stamp = make_stamp(file, self.results)
            values = {fields.ERROR: outcome.reason, fields.STAMP: stamp} if outcome.lasting else {}
        else:
            values = {
                **dict.fromkeys([*NAMES, fields.NOVELTY]),
                fields.ERROR: outcome.reason,
                fields.STAMP: make_stamp(file, {}) if outcome.lasting else None,
            }
        return [(self.id, key, value) for key, value in values.items()]


def read_stored(store: Store, ids: Iterable[int]) -> Iterator[Stored]:
    """What is stored for these tracks, read a few at a time."""
    rows = store.read(ids, "path", *NAMES, fields.ERROR, fields.STAMP, fields.NOVELTY)
    for id_, path, *results, error, stamp, novelty in rows:
        yield Stored(id_, path, dict(zip(NAMES, results, strict=True)), error, stamp, novelty)


def file_state(path: bytes) -> str | None:
    """The file's size and time, or None if it cannot be reached."""
    try:
        status = os.stat(util.syspath(path))  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def make_stamp(file: str | None, results: Results, *, in_tags: bool = False) -> str | None:
    """Vouches that a file in this state had these valid results, or none."""
    return file and f"{file}:{_checksum(results)}{_IN_TAGS if in_tags else ''}"


def _checksum(results: Results) -> str:
    text = "".join([results.get(name, "") for name in _CHECKSUMMED])
    return f"{zlib.crc32(text.encode()):08x}"
