"""Suggesting genres, finding those that the sound contradicts, and setting them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from beets.library import Album, Item

from beetsplug.timbre.index import NoMusicError
from beetsplug.timbre.index.tracks import Tracks
from beetsplug.timbre.service import Service
from beetsplug.timbre.store.database import Kind, genre_list
from beetsplug.timbre.store.matching import Terms, load
from mixcore.classifier.classifier import GenreClassifier
from mixcore.genres import genre_labels

FIELD = "genres"


@dataclass(frozen=True)
class Request:
    query: Terms
    kind: Kind
    mismatched: bool


@dataclass(frozen=True)
class Suggestion:
    """`genre` is None where none fits. `confidence` is that of the likeliest all the same."""

    id: int
    genre: str | None
    confidence: float
    tagged: list[str]


def suggest(service: Service, request: Request) -> list[Suggestion]:
    """For the matches without a genre, surest first; or those with a wrong one, clearest first."""
    albums = request.kind is Album
    noun = "album" if albums else "track"
    what = "the query" if request.query else "the library"
    placed = service.index.space()
    tracks = placed.tracks
    if not (matches := service.matching(request.query, request.kind)):
        raise NoMusicError(f"no {noun} matches the query" if request.query else "there is no album")
    of_tracks, tagged = _read_genres(service, tracks, albums)
    wanted = {id_ for id_ in matches if (id_ in tagged) == request.mismatched}
    if not wanted:
        return []
    owners = tracks.tags.album if albums else tracks.ids
    lacking = wanted.difference(owners.tolist())
    lacking_tracks = [] if albums else sorted(lacking)
    service.check_modelled(len(wanted) - len(lacking), len(wanted), what, noun, lacking_tracks)

    classifier = GenreClassifier(placed.rows, tracks.tags, of_tracks, albums=albums)
    ids = np.zeros(len(classifier.tagged), np.int64)
    ids[classifier.members] = owners
    asked = classifier.mismatched() if request.mismatched else np.arange(len(ids))
    asked = asked[np.isin(ids[asked], list(wanted))]
    found = [
        Suggestion(
            id_,
            guess.genre if guess.fits or request.mismatched else None,
            guess.confidence,
            tagged.get(id_, []),
        )
        for id_, guess in zip(ids[asked].tolist(), classifier.guess(asked), strict=True)
    ]
    return found if request.mismatched else sorted(found, key=lambda one: -one.confidence)


def _read_genres(
    service: Service, tracks: Tracks, albums: bool
) -> tuple[list[list[str]], dict[int, list[str]]]:
    """The genres of each modelled track, and by id, those of each track or album that has any.

    An album has its own genres and all its tracks', since setting its genre would replace them.
    """
    ids, album_ids, stored = service.store.columns("id", "album_id", FIELD)
    parsed = {text: names for text in set(stored) if genre_labels(names := genre_list(text))}
    own = {id_: parsed[text] for id_, text in zip(ids, stored, strict=True) if text in parsed}
    if not albums:
        return [own.get(id_, []) for id_ in tracks.ids.tolist()], own
    rows = service.store.read(set(filter(None, album_ids)), FIELD, kind=Album)
    whole = {album: list(names) for album, names in rows if genre_labels(names)}
    pairs = zip(tracks.ids.tolist(), tracks.tags.album.tolist(), strict=True)
    of_tracks = [own.get(id_) or whole.get(album, []) for id_, album in pairs]
    for id_, album in zip(ids, album_ids, strict=True):
        if album and id_ in own:
            whole[album] = list(dict.fromkeys(whole.get(album, []) + own[id_]))
    return of_tracks, whole


def apply(
    service: Service, chosen: Iterable[Suggestion], kind: Kind, *, write: bool, move: bool
) -> int:
    """Set the genres, but for music that was retagged or removed meanwhile. Returns how many."""
    count = 0
    for suggestion in service.reporter.progress(list(chosen), "Setting genres"):
        # One at a time, so that no transaction stays open while files are written and moved.
        for music in load(service.store, [suggestion.id], kind):
            parts: list[Item | Album] = [music, *(music.items() if kind is Album else ())]
            now = genre_labels([name for part in parts for name in part[FIELD]])
            if now != genre_labels(suggestion.tagged):
                service.reporter.warn(f"Skipping {music}, whose genre has just been changed.")
                continue
            music[FIELD] = []  # An album hands a field on to its tracks only if it has changed.
            music[FIELD] = [suggestion.genre]
            music.try_sync(write, move)
            count += 1
    return count
