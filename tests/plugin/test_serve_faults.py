"""An upstream that is down, slow or odd. The server runs in this process, with short limits."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import requests
from aiohttp import web
from beets.library import Library

from beetsplug.timbre import server
from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.server import listing, routes, upstream
from beetsplug.timbre.service import Service
from beetsplug.timbre.settings import ServeSettings, Settings
from tests.support.servers import LOOPBACK, PASSWORD, Client, free_port, serve_settings
from tests.support.stand_in import StandIn, entries_of, failed, ok

ALL_MATCHED = "Matched 224 of the server's 224 songs."


@pytest.fixture
def stand_in(stocked):
    with StandIn(entries_of(stocked), PASSWORD).running() as running:
        yield running


@pytest.fixture
def seed(stand_in):
    return next(iter(stand_in.songs))


@pytest.fixture
def serving(stocked, monkeypatch):
    """`with serving(address) as client`."""
    monkeypatch.setenv("BEETSDIR", str(stocked.home))
    monkeypatch.setattr(server, "_POLL_SECONDS", 0.05)
    lib = Library(stocked.database, str(stocked.directory), set_music_dir=False)

    @contextmanager
    def serving(address, **more):
        settings = Settings(serve=ServeSettings(**serve_settings(address, **more)))
        service = Service(lib, settings, Reporter(), long_running=True)
        client, stop = Client(f"http://{LOOPBACK}:{settings.serve.port}"), threading.Event()

        async def run():
            running = asyncio.create_task(server.run(service, client.log.append))
            await asyncio.to_thread(stop.wait)
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running

        with ThreadPoolExecutor(1) as thread:
            ended = thread.submit(asyncio.run, run())
            try:
                client.logged("Listening")
                yield client
            finally:
                stop.set()
        ended.result()

    yield serving
    lib._close()


def message_of(answer):
    assert (answer["status"], answer["error"]["code"]) == ("failed", 0)
    return answer["error"]["message"]


def test_an_upstream_may_start_late_and_go_away(serving, stocked):
    late, port = StandIn(entries_of(stocked), PASSWORD), free_port()
    seed = next(iter(late.songs))
    with serving(f"http://{LOOPBACK}:{port}") as served:
        served.logged("Cannot match the songs: the Subsonic server cannot be reached: Connection")
        with late.running(port):
            served.logged(ALL_MATCHED)
            assert len(served.mix(seed, count=3)) == 3
        for call in "getSimilarSongs", "getOpenSubsonicExtensions", "stream":
            assert "cannot be reached" in message_of(served.call(call, id=seed))
        assert served.api("similar_tracks", item_id=seed).status_code == 502
    assert len(served.log) == 3


def test_a_silent_or_dripping_upstream_gives_an_error(serving, stand_in, seed, monkeypatch):
    async def silence(request, parameters):
        await asyncio.Event().wait()

    async def drip(request, parameters):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.05)

    monkeypatch.setattr(upstream, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(upstream, "CALL_SECONDS", 1)
    monkeypatch.setattr(routes, "DEADLINE_SECONDS", 0.5)
    stand_in.faults = {"stream": silence, "getSong": drip, "ping": drip}
    with serving(stand_in.address) as served:
        for call in "stream", "getSimilarSongs":
            assert "did not answer in time" in message_of(served.call(call, id=seed))
        served.logged("Cannot match the songs: the Subsonic server did not answer in time")


@pytest.mark.parametrize(
    ("status", "body"), [(200, "<html>"), (502, "Bad gateway"), (200, '{"subsonic-response": []}')]
)
def test_garbage_amid_a_mix_gives_an_error(serving, stand_in, seed, status, body):
    async def garbage(request, parameters):
        return None if parameters["id"] == seed else web.Response(status=status, text=body)

    stand_in.faults["getSong"] = garbage
    with serving(stand_in.address) as served:
        assert "no Subsonic answer" in message_of(served.call("getSimilarSongs", id=seed))


def test_a_stream_arrives_as_it_is_sent_and_a_break_shows(serving, stand_in):
    heard = threading.Event()

    async def stream(request, parameters):
        await (response := web.StreamResponse()).prepare(request)
        await response.write(b"first")
        await asyncio.to_thread(heard.wait, 30)
        request.transport.close()
        return response

    stand_in.faults["stream"] = stream
    with serving(stand_in.address) as served, served.send("/rest/stream", stream=True) as response:
        chunks = response.iter_content(5)
        assert next(chunks) == b"first"
        heard.set()
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            next(chunks)


def test_a_paused_player_keeps_its_stream(serving, stand_in, monkeypatch):
    async def stream(request, parameters):
        return web.Response(body=bytes(50 * 2**20))

    monkeypatch.setattr(upstream, "SILENCE_SECONDS", 1)
    stand_in.faults["stream"] = stream
    with serving(stand_in.address) as served, served.send("/rest/stream", stream=True) as response:
        time.sleep(1.5)
        assert len(response.content) == 50 * 2**20


ODD_PAGES = {
    "short pages": lambda songs, at: songs[at : at + 30],
    "one at a time, bare": lambda songs, at: songs[at] if at < len(songs) else [],
    "all on every page": lambda songs, at: songs,
    "always the first page": lambda songs, at: songs[:20],
    "no empty search": lambda songs, at: [],
    "a failure halfway": lambda songs, at: None if at else songs[:20],
    "endless rubbish": lambda songs, at: [{"id": at + n, "size": "big"} for n in range(500)],
}


@pytest.mark.parametrize("page", ODD_PAGES.values(), ids=ODD_PAGES)
def test_all_songs_are_found_despite_odd_paging(serving, stand_in, monkeypatch, page):
    async def search(request, parameters):
        songs = page(list(stand_in.songs.values()), int(parameters["songOffset"]))
        return failed(10) if songs is None else ok(searchResult3={"song": songs})

    monkeypatch.setattr(listing, "_MAX_SONGS", 1_000)
    stand_in.faults["search3"] = search
    with serving(stand_in.address) as served:
        assert served.logged("atch") == ALL_MATCHED


def test_a_listing_that_fails_gives_an_error(serving, stand_in, seed):
    async def same_page(request, parameters):
        return ok(searchResult3={"song": [{"id": "1"}]}, albumList2={"album": [{"id": "1"}]})

    stand_in.faults = {"search3": same_page, "getAlbumList2": same_page}
    with serving(stand_in.address) as served:
        assert "on every page" in message_of(served.call("getSimilarSongs", id=seed))


def test_an_upstream_that_leads_back_is_no_loop(serving):
    port = free_port()
    with serving(f"http://{LOOPBACK}:{port}", port=port) as served:
        assert "leads back" in message_of(served.call("getSimilarSongs", id="1"))
