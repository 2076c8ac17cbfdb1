"""A stand-in for a Subsonic server like Navidrome, which a test can change and break."""

import asyncio
import os
import threading
from contextlib import contextmanager
from hashlib import md5

from aiohttp import web

ENVELOPE = {"version": "1.16.1", "type": "stand-in", "serverVersion": "1", "openSubsonic": True}
OWN_ANSWER = {"song": [{"id": "own", "isDir": False, "title": "The upstream's choice"}]}
SONGS_SQL = "SELECT id, path, title, artist, album, track, length FROM items"


def song_entry(music, id_, path, title, artist, album, track, seconds):
    """The entry for a row of SONGS_SQL. As in Navidrome, its path is made up from the tags."""
    file = music / os.fsdecode(path)
    return {
        "id": _name(f"song {id_}"),
        "parent": _name(album),
        "isDir": False,
        "title": title,
        "album": album,
        "artist": artist,
        "track": track,
        "size": file.stat().st_size,
        "suffix": file.suffix[1:],
        "duration": int(seconds),
        "path": f"{artist}/{album}/{track:02} - {title}{file.suffix}",
        "albumId": _name(album),
        "artistId": _name(artist),
        "artists": [{"id": _name(artist), "name": artist}],
        "moods": ["calm"],
        "replayGain": {"trackGain": -1.5},
    }


def _name(text):
    return md5(text.encode()).hexdigest()[:22]


def ok(**content):
    return web.json_response({"subsonic-response": {"status": "ok", **ENVELOPE, **content}})


def failed(code, message="no"):
    return ok(status="failed", error={"code": code, "message": message})


class StandIn:
    """Any user gets in with the password. `shows[user]` says which songs that user may see.

    `faults[call]` answers in a call's place, unless it returns None. `requests` has the name,
    parameters and headers of the latest calls.
    """

    def __init__(self, entries, password):
        self.songs = {entry["id"]: entry for entry in entries}
        self.password, self.shows, self.faults, self.requests = password, {}, {}, []

    async def handle(self, request):
        name = request.match_info["name"].removesuffix(".view")
        parameters = {**request.query, **await request.post()}
        self.requests.append((name, parameters, request.headers))
        del self.requests[:-1000]
        if (
            name in self.faults
            and (found := await self.faults[name](request, parameters)) is not None
        ):
            return found
        if name == "getOpenSubsonicExtensions":
            return ok(openSubsonicExtensions=[{"name": "formPost", "versions": [1]}])
        if "u" not in parameters:
            return failed(10)
        salted = md5((self.password + parameters.get("s", "")).encode()).hexdigest()
        passwords = self.password, f"enc:{self.password.encode().hex()}"
        if parameters.get("p") not in passwords and parameters.get("t") != salted:
            return failed(40, "Wrong username or password")
        content = self._content(name, parameters, self.shows.get(parameters["u"], bool))
        return failed(70) if content is None else ok(**content)

    def _content(self, name, parameters, is_shown):
        id_ = parameters.get("id")
        if name == "getSong":
            song = self.songs.get(id_)
            return (
                {"song": song | {"comment": parameters["u"]}} if song and is_shown(song) else None
            )
        songs = list(
            self.songs.values() if is_shown is bool else filter(is_shown, self.songs.values())
        )
        match name:
            case "ping":
                return {}
            case "search3":
                page = songs[int(parameters["songOffset"]) :][: int(parameters["songCount"])]
                return {"searchResult3": {"song": page}}
            case "getAlbumList2":
                return {"albumList2": {"album": _albums(songs)[int(parameters["offset"]) :]}}
            case "getAlbum" if own := [song for song in songs if song["albumId"] == id_]:
                return {"album": {"id": id_, "song": own}}
            case "getArtist" if own := [song for song in songs if song["artistId"] == id_]:
                return {"artist": {"id": id_, "album": _albums(own)}}
            case "getSimilarSongs":
                return {"similarSongs": OWN_ANSWER}
        return None

    @contextmanager
    def running(self, port=0):
        """Serve on loopback, in a thread. Sets `address`."""
        application, loop = web.Application(), asyncio.new_event_loop()
        application.router.add_route("*", "/rest/{name:.*}", self.handle)
        runner = web.AppRunner(
            application, handler_cancellation=True, shutdown_timeout=0.1, max_line_size=2**16
        )
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", port).start())
        self.address = f"http://127.0.0.1:{runner.addresses[0][1]}"
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield self
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


def _albums(songs):
    return [{"id": id_} for id_ in dict.fromkeys(song["albumId"] for song in songs)]


def entries_of(beet):
    """An entry for each track of a test's library."""
    return [song_entry(beet.directory, *row) for row in beet.sql(SONGS_SQL)]
