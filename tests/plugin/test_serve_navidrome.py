"""`beet timbre-serve` in front of a stand-in for Navidrome: its plugin, its users, and changes."""

import asyncio
import json
import shutil
import signal
import socket
from hashlib import md5
from xml.etree import ElementTree

import pytest
from aiohttp import web

from beetsplug.timbre.demo.music import write_album
from tests.support.beet import Beet
from tests.support.servers import LOOPBACK, PASSWORD, TOKEN, free_port, timbre_serve
from tests.support.servers import serve_settings as settings_for
from tests.support.stand_in import OWN_ANSWER, StandIn, entries_of
from tests.support.trouble import wait_until

XML = "{http://subsonic.org/restapi}"


def titled(upstream, title):
    return next(song for song in upstream.songs.values() if song["title"] == title)


def styles(songs):
    return {song["title"].split()[0] for song in songs}


@pytest.fixture(scope="module")
def library(stocked_home, tmp_path_factory):
    return Beet(shutil.copytree(stocked_home, tmp_path_factory.mktemp("serve") / "home"))


@pytest.fixture(scope="module")
def elsewhere():
    """A second server, which nothing should ever contact."""
    with StandIn([], PASSWORD).running() as server:
        yield server
    assert not server.requests


@pytest.fixture(scope="module")
def upstream(library):
    entries = entries_of(library)
    stranger = entries[0] | {"id": "stranger", "title": "Not in beets", "size": 1, "path": "x.mp3"}
    with StandIn([*entries, stranger], PASSWORD).running() as server:
        yield server


@pytest.fixture(scope="module")
def served(library, upstream, elsewhere):
    library.env |= dict.fromkeys(["http_proxy", "HTTP_PROXY", "ALL_PROXY"], elsewhere.address)
    with timbre_serve(library, upstream.address) as client:
        assert "Matched 224 of the server's 225 songs." in client.logged("Matched")
        yield client


@pytest.fixture
def seed(upstream):
    yield titled(upstream, "Rock Song 1.1.1")
    upstream.faults.clear()


def test_the_plugins_instant_mix(served, upstream, seed):
    tracks = served.api("similar_tracks", item_id=seed["id"], n=7, radius_similarity="true").json()
    songs = served.mix(seed["id"], count=7)
    assert [(t["item_id"], t["title"], t["author"], t["album"]) for t in tracks] == [
        (song["id"], song["title"], song["artist"], song["album"]) for song in songs
    ]
    assert len([track for track in tracks if 0 < track["distance"] < 1]) == 7


def test_the_plugins_path(served, upstream, seed):
    ends = {"start_song_id": seed["id"], "end_song_id": titled(upstream, "Folk Song 2.2.2")["id"]}
    path = served.api("find_path", **ends, max_steps=6).json()["path"]
    assert 2 < len(path) <= 6
    assert [path[0]["item_id"], path[-1]["item_id"]] == list(ends.values())


def test_the_plugins_similar_artists(served, upstream, seed):
    asked = {"artist": seed["artistId"], "n": 4}
    artists = served.api("similar_artists", **asked, include_component_matches="true").json()
    assert len({artist["artist_id"] for artist in artists} - {seed["artistId"]}) == 4
    for artist in artists:
        assert artist["artist"].startswith("Rock Band")
        [match] = artist["component_matches"]
        for side, id_ in ("artist1", seed["artistId"]), ("artist2", artist["artist_id"]):
            songs = match[f"{side}_representative_songs"]
            assert {upstream.songs[song["item_id"]]["artistId"] for song in songs} == {id_}
    bare = served.api("similar_artists", **asked, include_component_matches="false").json()
    assert bare == [artist | {"component_matches": []} for artist in artists]


@pytest.mark.parametrize("token", [None, "", TOKEN[:-1], "é"])
def test_the_plugin_needs_the_token(served, upstream, seed, token):
    assert served.api("similar_tracks", token, item_id=seed["id"]).status_code == 401


def test_the_plugin_is_told_what_is_wrong(served, seed):
    assert served.api("similar_tracks", item_id="stranger").status_code == 404
    assert served.api("similar_artists", artist="nobody").status_code == 404
    assert served.api("similar_tracks", item_id=seed["id"], n="-1").status_code == 400


def test_for_an_unmatched_song_the_upstreams_answer_stands(served):
    assert served.call("getSimilarSongs", "POST", id="stranger")["similarSongs"] == OWN_ANSWER


def test_the_upstreams_extensions_and_name_are_kept(served, seed):
    answer = served.call("getOpenSubsonicExtensions")
    assert [one["name"] for one in answer["openSubsonicExtensions"]] == [
        "formPost",
        "sonicSimilarity",
    ]
    assert served.call("getSimilarSongs", id=seed["id"])["type"] == "stand-in"


def test_nested_values_and_odd_text_in_xml_and_jsonp(served, upstream, seed):
    [first] = served.mix(seed["id"], count=1)
    upstream.songs[first["id"]]["sortName"] = '<Ü & "曲"\x07>'
    root = ElementTree.fromstring(served.raw("getSonicSimilarTracks", id=seed["id"]).content)
    entry = root.find(f"{XML}sonicMatch[@similarity]/{XML}entry[@id='{first['id']}']")
    assert (entry.get("sortName"), entry.get("isDir")) == ('<Ü & "曲">', "false")
    assert entry.find(f"{XML}artists").get("name") == first["artist"]
    assert entry.find(f"{XML}replayGain").get("trackGain") == "-1.5"
    assert entry.findtext(f"{XML}moods") == "calm"
    text = served.raw("getSimilarSongs", id=seed["id"], f="jsonp", callback="show").text
    assert json.loads(text.removeprefix("show(")[:-1])["subsonic-response"]["status"] == "ok"


def test_each_user_gets_a_full_mix_of_their_own_songs(served, upstream, seed):
    upstream.shows["kid"] = lambda song: song["track"] == 1
    salted = {"u": "kid", "p": None, "s": "x1", "t": md5(f"{PASSWORD}x1".encode()).hexdigest()}
    mix = served.mix(seed["id"], count=10, **salted)
    assert [(song["track"], song["comment"]) for song in mix] == [(1, "kid")] * 10
    hidden = titled(upstream, "Rock Song 1.1.2")["id"]
    assert served.mix(hidden, **salted) == OWN_ANSWER["song"]
    assert {song["track"] for song in served.mix(seed["id"], count=20)} == {1, 2, 3, 4}


def test_counts_and_sizes_are_checked(served, seed):
    assert served.mix(seed["id"], count=0) == []
    assert 20 < len(served.mix(seed["id"], count=10**20)) <= 500
    assert "count" in served.call("getSimilarSongs", id=seed["id"], count="x")["error"]["message"]
    assert served.call("findSonicPath", startSongId=seed["id"])["error"]["code"] == 10
    assert served.call("ping", id="x" * 50_000)["status"] == "ok"
    assert served.raw("ping", id="x" * 70_000).status_code == 400
    assert served.raw("ping", "POST", id="x" * 2**20).status_code == 413


@pytest.mark.parametrize("path", ["/", "/config.yaml", "/rest/", "/rest/../x", "/rest/a/%2e%2e/x"])
def test_nothing_outside_rest_is_served(served, path):
    with socket.create_connection((LOOPBACK, int(served.address.rpartition(":")[2]))) as connection:
        connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        assert b" 404 " in connection.recv(100)


def test_bytes_that_are_not_utf8_do_no_harm(served, seed):
    headers = {"User-Agent": b"Zo\xeb's phone", "Authorization": b"Bearer \xff"}
    for call in "ping", "getSimilarSongs":
        assert served.call(call, headers=headers, id=seed["id"], c=b"\xff")["status"] == "ok"


def test_a_redirect_is_not_followed(served, upstream, elsewhere, seed):
    async def redirect(request, parameters):
        return web.Response(status=307, headers={"Location": f"{elsewhere.address}/rest/ping"})

    upstream.faults = {"getSong": redirect, "stream": redirect}
    assert "redirect" in served.call("getSimilarSongs", id=seed["id"])["error"]["message"]
    assert served.raw("stream", id=seed["id"]).status_code == 307
    assert not elsewhere.requests


def test_no_header_claims_a_login_or_picks_the_host(served, upstream, elsewhere):
    claims = {"Remote-User": "admin", "Host": elsewhere.address.removeprefix("http://")}
    served.raw("getLicense", headers={"User-Agent": "phone", **claims})
    [headers] = [headers for name, _, headers in upstream.requests if name == "getLicense"]
    assert (headers["User-Agent"], headers.get("Remote-User")) == ("phone", None)


def test_without_an_account_the_callers_login_lists_the_songs(stocked, upstream, seed):
    with timbre_serve(stocked, upstream.address, user=None, password=None, token=None) as served:
        assert served.call("getSimilarSongs", id=seed["id"], p="wrong")["error"]["code"] == 40
        assert styles(served.mix(seed["id"], count=5)) == {"Rock"}
        for token in "None", "":
            assert served.api("similar_tracks", token, item_id=seed["id"]).status_code == 404


def test_ctrl_c_ends_it_amid_a_stream(stocked, upstream, seed):
    async def endless(request, parameters):
        await web.StreamResponse().prepare(request)
        await asyncio.Event().wait()

    upstream.faults["stream"] = endless
    with (
        timbre_serve(stocked, upstream.address) as served,
        served.send("/rest/stream", stream=True),
    ):
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(10) == 0


def test_changes_on_both_sides_are_followed(stocked, tmp_path):
    with (
        StandIn(entries_of(stocked), PASSWORD).running() as upstream,
        timbre_serve(stocked, upstream.address) as served,
    ):
        seed = titled(upstream, "Rock Song 1.1.1")["id"]
        gone, reused, *_ = served.mix(seed, count=5)
        del upstream.songs[gone["id"]]
        upstream.songs[reused["id"]] = reused | {"title": "Other", "size": 1, "path": "x.mp3"}
        mix = served.mix(seed, count=5)
        assert (len(mix), styles(mix)) == (5, {"Rock"})
        assert not {gone["id"], reused["id"]} & {song["id"] for song in mix}

        # The new album's tracks take the ids of the removed one's, which the server still has.
        [(title, album)] = stocked.sql("SELECT title, album FROM items ORDER BY id DESC LIMIT 1")
        stocked("remove", "-f", f"album:{album}")
        stocked("import", "-A", write_album(tmp_path, "folk", 9))
        assert served.mix(titled(upstream, title)["id"]) == OWN_ANSWER["song"]
        new = [song | {"id": song["title"]} for song in entries_of(stocked)[-4:]]
        upstream.songs |= {song["id"]: song for song in new}
        wait_until(lambda: styles(served.mix("Folk Song 9.1.1", count=5)) == {"Folk"})
        served.logged("Matched 222 of the server's 227 songs")


def test_a_path_between_two_versions_of_a_song_has_both(stocked):
    stocked.sql("UPDATE items SET title = 'Rock Song 1.1.1 (Live)' WHERE title = 'Rock Song 1.2.1'")
    with (
        StandIn(entries_of(stocked), PASSWORD).running() as upstream,
        timbre_serve(stocked, upstream.address) as served,
    ):
        start, end = (
            titled(upstream, f"Rock Song 1.1.1{aside}")["id"] for aside in ("", " (Live)")
        )
        path = served.call("findSonicPath", startSongId=start, endSongId=end)["sonicMatch"]
    assert [path[0]["entry"]["id"], path[-1]["entry"]["id"]] == [start, end]
    assert path[-1]["similarity"] < path[0]["similarity"] - 1e-4


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"upstream": None}, "set timbre.serve.upstream"),
        ({"upstream": "http://127.0.0.1:port"}, "no valid host and port"),
        ({"user": None}, "which the calls with the token need"),
        ({"password": "not-hers"}, "refuses timbre.serve.user or its password"),
        ({"port": "taken"}, "cannot listen on 127.0.0.1:"),
    ],
)
def test_a_wrong_setting_ends_it_with_a_sentence(stocked, upstream, wrong, message):
    settings, options = settings_for(upstream.address) | wrong, []
    if "port" in wrong:
        settings["port"], options = free_port(), ["--port", upstream.address.rpartition(":")[2]]
    stocked.configure(timbre={"serve": settings})
    told = stocked.error("timbre-serve", *options)
    assert message in told.splitlines()[-1]
    assert "not-hers" not in told
