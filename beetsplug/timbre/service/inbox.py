"""Accepting flagged music, and taking that back."""

from contextlib import suppress
from dataclasses import dataclass

from beets.library import Album, Item

from beetsplug.timbre import fields
from beetsplug.timbre.index import NoMusicError
from beetsplug.timbre.service import Service
from beetsplug.timbre.store.database import Change, Kind
from beetsplug.timbre.store.matching import load
from mixcore.errors import TooFewTracksError
from mixcore.sampling import SAMPLE_SIZE


@dataclass(frozen=True)
class Releases:
    """Ids. `tracks` has the singletons and the albums' tracks."""

    albums: list[int]
    singletons: list[int]
    tracks: list[int]


def to_review(
    service: Service, ids: list[int], kind: Kind, *, flagged: bool, unflagged_too: bool = False
) -> Releases:
    """The flagged, or else the accepted, among these tracks or albums. An album goes whole."""
    # After `beet modify`, an album's flag and its tracks' can differ. Either one counts.
    state = f"{fields.NOVEL}:{flagged} , {fields.ALBUM_NOVEL}:{flagged}"
    if unflagged_too:
        state += f" , ^{fields.NOVEL}:false"
    album_of = dict(service.store.read(service.matching(state), "album_id"))
    singletons = [id_ for id_ in ids if kind is Item and id_ in album_of and not album_of[id_]]
    wanted = set(ids if kind is Album else map(album_of.get, ids))
    albums = {album for album in album_of.values() if album and album in wanted}
    tracks = [id_ for id_, album in album_of.items() if album in albums]
    return Releases(sorted(albums), singletons, sorted(tracks + singletons))


def set_flags(service: Service, releases: Releases, *, flagged: bool, move: bool) -> None:
    """Store all the flags first, so that `beet move` can finish what is interrupted here."""
    changes: list[Change] = [(id_, fields.NOVEL, flagged) for id_ in releases.tracks]
    # `beet modify -a` copies the album's flag to its tracks, where it would hide the new one.
    changes += [(id_, fields.ALBUM_NOVEL, None) for id_ in releases.tracks]
    albums = [(id_, fields.ALBUM_NOVEL, flagged) for id_ in releases.albums]
    service.store.write({Item: changes, Album: albums})
    for item in load(service.store, releases.tracks):
        item.try_sync(write=False, move=move)  # This also tells other plugins of the change.
    # A style is only familiar once the metric has met it. A large library has met most styles.
    if len(service.index.tracks()) <= SAMPLE_SIZE:
        with suppress(TooFewTracksError, NoMusicError):
            service.index.detector(exact_up_to=SAMPLE_SIZE)
