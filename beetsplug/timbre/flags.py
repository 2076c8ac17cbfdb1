"""Keeps an album's flag and its tracks' in step when the user edits either by hand.

An album is flagged while any of its tracks is. A flag that is set on it goes to all of them.
`beet modify` takes either name on either level, and beets copies an album's fields to its tracks.
"""

import sqlite3
from typing import Any

from beets.dbcore.db import DBAccessError
from beets.library import Album, Item, Library
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.console import note
from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.store.database import Change, Store, as_flag

_NAMES = fields.NOVEL, *fields.ALBUM_FIELDS

Flags = dict[int, bool | None]


class Reconciler:
    def __init__(self) -> None:
        # Each album's flag before any edit of its tracks. `beet edit --all` stores it on them
        # untouched, and that must not undo what the user did change.
        self._shown: Flags = {}

    def stored(self, lib: Library, model: Item | Album) -> None:
        """beets has just stored or removed this, and must get to finish whatever happens here."""
        try:
            self._reconcile(Store(lib, Reporter()), model)
        except (UserError, DBAccessError, sqlite3.Error) as error:
            note(f"timbre: an album's flag and its tracks' may differ: {error}")

    def _reconcile(self, store: Store, model: Item | Album) -> None:
        album_id = (model.id if isinstance(model, Album) else model.album_id) or 0
        album = next(store.read([album_id], *_NAMES, kind=Album), None)
        shown = album and as_flag(album.album_novel)
        if isinstance(model, Item):
            if _agree(next(store.read([model["id"]], *_NAMES), None), album):
                return  # Reading all of a long album for each of its tracks would be quadratic.
            shown = self._shown.setdefault(album_id, shown)
        ids = store.album_tracks([album_id]).get(album_id, []) if album_id else [model["id"]]
        tracks = list(store.read(ids, *_NAMES))
        flags = {track.id: _track_flag(track, shown) for track in tracks}
        if album and isinstance(model, Album) and _is_edited(album, _shared(flags)):
            flags = dict.fromkeys(flags, as_flag(album.novel or album.album_novel))

        of_tracks: list[Change] = []
        for track in tracks:
            if _has_copies(track) or as_flag(track.novel) != flags[track.id]:
                of_tracks.append((track.id, fields.NOVEL, flags[track.id]))
                of_tracks += [(track.id, key, None) for key in fields.ALBUM_FIELDS]
        of_album: list[Change] = []
        if album and tracks and (album.novel or as_flag(album.album_novel) != _shared(flags)):
            of_album = [(album_id, fields.ALBUM_NOVEL, _shared(flags))]
            of_album.append((album_id, fields.NOVEL, None))
        store.write({Item: of_tracks, Album: of_album})


def _agree(track: Any, album: Any) -> bool:
    """Either is None if there is no such row."""
    if track and _has_copies(track):
        return False
    own = track and as_flag(track.novel)
    return not album or (not album.novel and as_flag(album.album_novel) == own)


def _has_copies(track: Any) -> bool:
    return bool(track.album_novel or track.album_novelty)


def _track_flag(track: Any, shown: bool | None) -> bool | None:
    copy = as_flag(track.album_novel)
    return as_flag(track.novel) if copy in (None, shown) else copy


def _is_edited(album: Any, of_tracks: bool | None) -> bool:
    flag = as_flag(album.album_novel)
    # Version 0.1.0 left an album flagged when its tracks were accepted by hand. If the user has
    # really flagged it again, beets goes on to copy that to the tracks.
    return bool(album.novel) or (flag != of_tracks and (flag, of_tracks) != (True, False))


def _shared(flags: Flags) -> bool | None:
    """Flagged if any track is, or else accepted if any is, or else neither."""
    return max((flag for flag in flags.values() if flag is not None), default=None)
