"""The tracks and albums that are copies of one another."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from beetsplug.timbre.index.recordings import current_groups
from beetsplug.timbre.service import Service


class Copies:
    """The library as it is now. Each copy leads to the first of its group: the lowest id."""

    def __init__(self, service: Service) -> None:
        self._store = service.store
        groups = current_groups(service.store, service.index)
        later = groups.firsts != groups.ids
        pairs = np.column_stack([groups.ids[later], groups.firsts[later]])
        self.tracks: dict[int, int] = dict(pairs.tolist())
        self.unchecked = len(service.index.tracks()) - len(groups.ids)

    @cached_property
    def albums(self) -> dict[int, int]:
        """Albums are copies if they have the same recordings, in any order, and no others."""
        involved = self._store.read({*self.tracks, *self.tracks.values()}, "album_id")
        albums = self._store.album_tracks({album for _, album in involved if album})
        firsts: dict[tuple[int, ...], int] = {}
        copies = {}
        for album, tracks in sorted(albums.items()):
            recordings = tuple(sorted(self.tracks.get(id_, id_) for id_ in tracks))
            copies[album] = firsts.setdefault(recordings, album)
        return copies


def owned_already(service: Service, new_ids: Collection[int]) -> dict[int, int]:
    """For the new tracks that the library had under other tags, its copy of the highest bitrate."""
    first_of = Copies(service).tracks
    new = {id_ for id_ in new_ids if id_ in first_of}
    firsts = {first_of[id_] for id_ in new}
    ids = sorted([*firsts, *(id_ for id_, first in first_of.items() if first in firsts)])
    earlier: defaultdict[int, list[Any]] = defaultdict(list)
    owned = {}
    for track in service.store.read(ids, "bitrate", "artist", "album", "title"):
        copies = earlier[first_of.get(track.id, track.id)]
        others = [copy for copy in copies if not _tagged_alike(copy, track)]
        if track.id in new and others:
            owned[track.id] = max(others, key=lambda copy: copy.bitrate).id
        copies.append(track)
    return owned


def _tagged_alike(a: Any, b: Any) -> bool:
    """beets has asked the user about such tracks already."""
    return bool(a.title) and (a.artist, a.album, a.title) == (b.artist, b.album, b.title)
