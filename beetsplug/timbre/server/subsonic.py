"""The calls under /rest/ that are answered here."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version

from beetsplug.timbre.server.finder import Finder, Kind, Match
from beetsplug.timbre.server.protocol import Credentials, Json, count_of, required
from beetsplug.timbre.server.upstream import Upstream

_EXTENSION = {"name": "sonicSimilarity", "versions": [1]}
# OpenSubsonic demands these of an answer. The upstream's own values take their place.
_IDENTITY = {"type": "beets-timbre", "serverVersion": version("beets-timbre"), "openSubsonic": True}


async def similar_songs(finder: Finder, parameters: Mapping[str, str]) -> Json:
    kinds = Kind.SONG, Kind.FOLDER, Kind.ALBUM, Kind.ARTIST
    return {"similarSongs": await _mix(finder, parameters, kinds)}


async def similar_songs_2(finder: Finder, parameters: Mapping[str, str]) -> Json:
    """The id should be an artist's. That comes first, since Airsonic numbers each kind from 0."""
    kinds = Kind.ARTIST, Kind.SONG, Kind.ALBUM, Kind.FOLDER
    return {"similarSongs2": await _mix(finder, parameters, kinds)}


async def sonic_similar_tracks(finder: Finder, parameters: Mapping[str, str]) -> Json:
    id_, count = required(parameters, "id"), count_of(parameters, "count", 10)
    return _sonic_matches(await finder.mix(await finder.seeds(id_), count, spaced=False))


async def sonic_path(finder: Finder, parameters: Mapping[str, str]) -> Json:
    start, end = required(parameters, "startSongId"), required(parameters, "endSongId")
    count = count_of(parameters, "count", 25)
    ends = await finder.seeds(start), await finder.seeds(end)
    return _sonic_matches(await finder.path(*ends, count))


CALLS: dict[str, Callable[[Finder, Mapping[str, str]], Awaitable[Json]]] = {
    "getSimilarSongs": similar_songs,
    "getSimilarSongs2": similar_songs_2,
    "getSonicSimilarTracks": sonic_similar_tracks,
    "findSonicPath": sonic_path,
}


async def extensions(upstream: Upstream, caller: Credentials) -> Json:
    """The upstream's extensions and ours. By the specification, the call needs no login."""
    content = await upstream.call(caller, "getOpenSubsonicExtensions")
    content = content or await upstream.call(caller, "ping") or {}
    listed = content.get("openSubsonicExtensions") or []
    others = [one for one in listed if one.get("name") != _EXTENSION["name"]]
    return content | {"openSubsonicExtensions": [*others, _EXTENSION]}


def identified(content: Json) -> Json:
    return _IDENTITY | content


async def _mix(finder: Finder, parameters: Mapping[str, str], kinds: tuple[Kind, ...]) -> Json:
    id_, count = required(parameters, "id"), count_of(parameters, "count", 50)
    matches = await finder.mix(await finder.seeds(id_, kinds), count)
    return {"song": [match.entry for match in matches]}


def _sonic_matches(matches: list[Match]) -> Json:
    return {"sonicMatch": [match._asdict() for match in matches]}
