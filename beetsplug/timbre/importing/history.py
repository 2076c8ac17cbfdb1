"""Re-imports and replaced duplicates keep the review state that they had."""

from collections.abc import Iterable
from typing import Any

from beets.importer import ImportTask
from beets.library import Album, Item, Library

from beetsplug.timbre import fields

_REPLACING = {"REMOVE", "UPGRADE"}  # By name, because older versions of beets cannot upgrade.


def predecessors(lib: Library, task: ImportTask) -> list[Item]:
    """The library's tracks that the task takes the place of. Call it once the task is added."""
    found = [old for item in task.imported_items() for old in task.replaced_items.get(item, [])]
    if task.duplicate_action and task.duplicate_action.name in _REPLACING:
        for duplicate in task.find_duplicates(lib):
            found += duplicate.items() if isinstance(duplicate, Album) else [duplicate]
    return found


def shared_flag(items: Iterable[Item]) -> bool | None:
    """Flagged if any of the tracks is, or else accepted if any is, or else neither."""
    return max(_own_values(items, fields.NOVEL), default=None)


def were_scored(items: Iterable[Item]) -> bool:
    return bool(_own_values(items, fields.NOVELTY))


def _own_values(items: Iterable[Item], field: str) -> list[Any]:
    # beets would also ask the album, which a replaced track no longer has.
    values = (item.get(field, with_album=False) for item in items)
    return [value for value in values if value is not None]
