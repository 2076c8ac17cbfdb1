"""What the library knows of each track's analysis, and when that has to be done again."""

import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Self

from beets import util
from beets.dbcore.pathutils import normalize_path_for_db
from beets.library import Item, Library

from beetsplug.timbre import fields
from beetsplug.timbre.console import note
from beetsplug.timbre.selection import among, full_path, select
from beetsplug.timbre.storage import Change
from mixcore.errors import ModelError
from mixcore.model import MAX_LENGTH, PREFIX, TrackModel
from mixcore.worker import Failed, Outcome

_CHUNK = 500
_IN_TAGS = ":tagged"


def _attribute(key: str) -> str:
    # As bytes and cut short, so that no damaged value can raise an error or fill the memory.
    return f"""(
        SELECT substr(CAST(value AS BLOB), 1, {MAX_LENGTH + 1}) FROM item_attributes
        WHERE entity_id = items.id AND key = '{key}'
    )"""


_COLUMNS = ", ".join(map(_attribute, [fields.MODEL, fields.ERROR, fields.STAMP, fields.NOVELTY]))
_SELECT = f"SELECT id, CAST(path AS BLOB), {_COLUMNS} FROM items"


class State(Enum):
    CURRENT = auto()
    UNCHECKED = auto()  # It has a model, but its file has changed, perhaps only in the tags.
    AWAY = auto()  # It has a model, and its file cannot be found.
    FAILED = auto()  # And its file has not changed since.
    WANTING = auto()  # No valid model, and a try may succeed.


def file_state(path: bytes) -> str | None:
    """The file's size and time, or None if it cannot be reached."""
    try:
        status = os.stat(util.syspath(path))  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def make_stamp(file: str | None, model: str | None, *, in_tags: bool = False) -> str | None:
    """Vouches that a file in this state had this valid model, or none."""
    return file and f"{file}:{_checksum(model)}{_IN_TAGS if in_tags else ''}"


def _checksum(model: str | None) -> str:
    return f"{zlib.crc32((model or '').encode()):08x}"


@dataclass(frozen=True)
class Track:
    id: int
    path: bytes
    text: str = ""  # What timbre_model holds, valid or not.
    error: str = ""
    stamp: str = ""
    novelty: str = ""

    @classmethod
    def from_row(cls, row: Sequence) -> Self:
        id_, path, *values = row
        texts = ((value or b"").decode(errors="replace") for value in values)
        return cls(id_, full_path(path), *texts)

    @classmethod
    def from_item(cls, item: Item) -> Self:
        return cls(item["id"], item.path, str(item.get(fields.MODEL, "", with_album=False)))

    @cached_property
    def model(self) -> str | None:
        """The text, if it is a valid model."""
        # The stamp's checksum spares parsing every model of a large library.
        if self.text.startswith(PREFIX) and _checksum(self.text) in self.stamp.split(":"):
            return self.text
        try:
            TrackModel.from_text(self.text)
        except ModelError:
            return None
        return self.text

    @property
    def in_tags(self) -> bool:
        return self.stamp.endswith(_IN_TAGS)

    def state(self) -> State:
        file = file_state(self.path)
        unchanged = self.stamp.removesuffix(_IN_TAGS) == make_stamp(file, self.model)
        if unchanged and self.error:
            return State.FAILED
        if self.model is None:
            return State.WANTING
        if file is None:
            return State.AWAY
        return State.CURRENT if unchanged else State.UNCHECKED

    def changes(self, outcome: Outcome, file: str | None) -> list[Change]:
        """What to store for an outcome that the file gave when it was in that state."""
        values: dict[str, str | int | None]
        if not isinstance(outcome, Failed):
            values = {
                fields.COMPONENTS: outcome.components,
                fields.ERROR: None,
                fields.STAMP: make_stamp(file, outcome.text),
            }
            if outcome.text != self.text:
                values |= {fields.MODEL: outcome.text, fields.NOVELTY: None}
        elif self.model:  # The file may be repaired or restored, and the model fit it again.
            stamp = make_stamp(file, self.model)
            values = {fields.ERROR: outcome.reason, fields.STAMP: stamp} if outcome.lasting else {}
        else:
            values = {
                **dict.fromkeys([fields.MODEL, fields.COMPONENTS, fields.NOVELTY]),
                fields.ERROR: outcome.reason,
                fields.STAMP: make_stamp(file, None) if outcome.lasting else None,
            }
        return [(self.id, key, value) for key, value in values.items()]


def tracks_by_id(lib: Library, ids: Sequence[int]) -> Iterator[Track]:
    """The tracks, read a few at a time."""
    for start in range(0, len(ids), _CHUNK):
        rows = select(lib, f"{_SELECT} WHERE {among('id', ids[start : start + _CHUNK])}")
        yield from map(Track.from_row, rows)


def tracks_by_path(lib: Library, paths: Sequence[bytes]) -> dict[bytes, Track]:
    """The tracks of those files that are in the library."""
    rows = []
    for start in range(0, len(paths), _CHUNK):
        stored = [normalize_path_for_db(path) for path in paths[start : start + _CHUNK]]
        rows += select(lib, f"{_SELECT} WHERE path IN ({','.join('?' * len(stored))})", stored)
    return {track.path: track for track in map(Track.from_row, rows)}


def warn_of_failure(path: bytes, failure: Failed) -> None:
    note(f"timbre: cannot analyse {util.displayable_path(path)}: {failure.reason}")
