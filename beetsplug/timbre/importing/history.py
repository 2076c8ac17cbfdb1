"""Re-imports and replaced duplicates keep the review state that they had."""

from collections.abc import Iterable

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
    flags = (item.get(fields.NOVEL, with_album=False) for item in items)
    return max((flag for flag in flags if flag is not None), default=None)
