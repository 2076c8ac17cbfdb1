"""The calls under /api/, which Navidrome's AudioMuse-AI plugin makes. Ids are Navidrome's."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from beetsplug.timbre.server.finder import Finder, Kind, Match
from beetsplug.timbre.server.protocol import Json, count_of, objects, required

_MAX_ARTISTS = 100  # The most that the plugin can be set to ask for.


async def similar_tracks(finder: Finder, parameters: Mapping[str, str]) -> list[Json]:
    id_, count = required(parameters, "item_id"), count_of(parameters, "n", 10)
    return list(map(_track, await finder.mix(await finder.seeds(id_), count)))


async def find_path(finder: Finder, parameters: Mapping[str, str]) -> Json:
    start, end = required(parameters, "start_song_id"), required(parameters, "end_song_id")
    count = count_of(parameters, "max_steps", 25)
    ends = await finder.seeds(start), await finder.seeds(end)
    return {"path": list(map(_track, await finder.path(*ends, count)))}


async def similar_artists(finder: Finder, parameters: Mapping[str, str]) -> list[Json]:
    """The plugin makes an artist's radio from the songs in `component_matches`."""
    id_, count = required(parameters, "artist"), min(count_of(parameters, "n", 10), _MAX_ARTISTS)
    with_songs = parameters.get("include_component_matches", "").lower() == "true"
    seeds = await finder.seeds(id_, [Kind.ARTIST])
    own, *others = await finder.artists(seeds, count, songs=with_songs)
    found: dict[str, Json] = {}
    for songs in filter(None, others):
        name, other = _lead_artist(songs[0])
        pair = {
            "artist1_representative_songs": list(map(_song, own)),
            "artist2_representative_songs": list(map(_song, songs)),
        }
        matches = [pair] if with_songs else []
        if other != id_:
            record = {"artist": name, "artist_id": other, "component_matches": matches}
            found.setdefault(other or name, record)
    return list(found.values())


CALLS: dict[str, Callable[[Finder, Mapping[str, str]], Awaitable[Any]]] = {
    "similar_tracks": similar_tracks,
    "find_path": find_path,
    "similar_artists": similar_artists,
}


def _lead_artist(entry: Json) -> tuple[str, str]:
    """The name and the id. The entry's `artist` may name guests too."""
    id_ = str(entry.get("artistId", ""))
    names = [one.get("name") for one in objects(entry, "artists") if str(one["id"]) == id_]
    return str(next(filter(None, names), entry.get("artist", ""))), id_


def _song(entry: Json) -> Json:
    return {"item_id": str(entry["id"]), "title": str(entry.get("title", ""))}


def _track(match: Match) -> Json:
    return {
        **_song(match.entry),
        "author": str(match.entry.get("artist", "")),
        "album": str(match.entry.get("album", "")),
        "distance": round(1 - match.similarity, 5),
    }
