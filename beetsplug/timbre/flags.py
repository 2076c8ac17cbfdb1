"""Keeps an album's flag and its tracks' in step when the user edits either by hand."""

from beets.library import Album, Item, Library

from beetsplug.timbre import fields
from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.store.database import Change, Store, as_flag

_BOTH = fields.NOVEL, fields.ALBUM_NOVEL


def reconcile(lib: Library, model: Item | Album) -> None:
    """beets has just stored this track or album, and has yet to move an album's files.

    An album is flagged while any of its tracks is. A flag that is set on it goes to all of them.
    """
    store, is_album = Store(lib, Reporter()), isinstance(model, Album)
    album_id = model.id if is_album else model.album_id
    ids = store.album_tracks([album_id]).get(album_id, []) if album_id else [model["id"]]
    tracks = list(store.read(ids, *_BOTH))
    albums = list(store.read([album_id or 0], *_BOTH, kind=Album))
    # `beet modify` takes either name on either level, and copies an album's fields to its tracks.
    flags = {track.id: as_flag(track.album_novel or track.novel) for track in tracks}
    for album in albums if is_album else ():
        if (edited := as_flag(album.novel or album.album_novel)) != _shared(flags) or album.novel:
            flags = dict.fromkeys(flags, edited)

    of_tracks: list[Change] = []
    for id_, own, copy in tracks:
        if copy or as_flag(own) != flags[id_]:
            of_tracks += [(id_, fields.NOVEL, flags[id_]), (id_, fields.ALBUM_NOVEL, None)]
    of_album: list[Change] = []
    for id_, copy, own in albums if tracks else ():
        if copy or as_flag(own) != _shared(flags):
            of_album += [(id_, fields.ALBUM_NOVEL, _shared(flags)), (id_, fields.NOVEL, None)]
    store.write({Item: of_tracks, Album: of_album})


def _shared(flags: dict[int, bool | None]) -> bool | None:
    """Flagged if any track is, or else accepted if any is, or else neither."""
    return max((flag for flag in flags.values() if flag is not None), default=None)
