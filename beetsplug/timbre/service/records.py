"""What the library knows of each track's analysis, and when that has to be done again."""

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
from mixcore.worker import Failed, Outcome

_IN_TAGS = ":tagged"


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
class Record:
    id: int
    path: bytes
    text: str = ""  # What timbre_model holds, valid or not.
    error: str = ""
    stamp: str = ""
    novelty: str = ""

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


def read_records(store: Store, ids: Iterable[int]) -> Iterator[Record]:
    """The records of these tracks, read a few at a time."""
    names = "path", fields.MODEL, fields.ERROR, fields.STAMP, fields.NOVELTY
    return (Record(*row) for row in store.read(ids, *names))
