"""What an import says about recordings that the library had already."""

from collections import defaultdict

from beets.library import Album, Item

from beetsplug.timbre import fields
from beetsplug.timbre.console import name_of, note
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.recordings import owned_already
from beetsplug.timbre.store.matching import load

_MAX_LINES = 20


def tell_of_copies(service: Service, new_ids: list[int]) -> None:
    """A line for each track, or for all those of one album whose copies are on one other album."""
    if not (owned := owned_already(service, new_ids)):
        return
    album_of = dict(service.store.read({*owned, *owned.values()}, "album_id"))
    lines = defaultdict(list)
    for new, old in owned.items():
        albums = album_of.get(new), album_of.get(old)
        lines[albums if all(albums) else new].append(new)
    for ids in list(lines.values())[:_MAX_LINES]:
        new_item, old_item = load(service.store, [ids[0], owned[ids[0]]])
        whole = len(ids) > 1
        count = f"{plural(len(ids), 'track')} of " if whole else ""
        new_name, old_name = _describe(new_item, whole), _describe(old_item, whole)
        note(f"timbre: you already have {count}{new_name} {'on' if whole else 'as'} {old_name}")
    more = sum(map(len, list(lines.values())[_MAX_LINES:]))
    start = f"you already have {plural(more, 'more track')}; " if more else ""
    note(f"timbre: {start}`beet duplicates -F -k {fields.RECORDING}` lists all copies")


def _describe(item: Item, whole_album: bool) -> str:
    music: Item | Album = (whole_album and item.get_album()) or item
    return f"{name_of(music)} ({item.format}, {round(item.bitrate / 1000)} kbit/s)"
