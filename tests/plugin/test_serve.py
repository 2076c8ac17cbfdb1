"""`beet timbre-serve` in front of the real Supysonic, with a real client and a real proxy."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.support.beet import Beet
from tests.support.library import STOCKED_TRACKS
from tests.support.servers import (
    LOOPBACK,
    PASSWORD,
    Client,
    free_port,
    listening,
    need,
    supysonic,
    timbre_serve,
)

MANUAL = (Path(__file__).parents[2] / "docs" / "subsonic.md").read_text(encoding="utf-8")
XML = "{http://subsonic.org/restapi}"
# The types in OpenSubsonic's schemas, of the fields that are required and of some others.
ENVELOPE = {"status": str, "version": str, "type": str, "serverVersion": str, "openSubsonic": bool}
CHILD = {"id": str, "isDir": bool, "title": str, "duration": int, "size": int, "albumId": str}
SONIC_MATCH = {"entry": dict, "similarity": float}
NGINX = """
daemon off; master_process off; pid {home}/pid; events {{}}
http {{
    access_log off; client_body_temp_path {home}; proxy_temp_path {home};
    fastcgi_temp_path {home}; uwsgi_temp_path {home}; scgi_temp_path {home};
    server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; }} {lines} }}
}}
"""


def in_manual(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def has_types(value, types):
    return {name: type(value.get(name)) for name in types} == types


@pytest.fixture(scope="module")
def library(stocked_home, tmp_path_factory):
    beet = Beet(shutil.copytree(stocked_home, tmp_path_factory.mktemp("serve") / "home"))
    beet.configure(timbre={"exclude": "album:'Dub 2.1'"})
    return beet


@pytest.fixture(scope="module")
def upstream(library, tmp_path_factory):
    need(find_spec("supysonic"), "Supysonic")
    with supysonic(tmp_path_factory.mktemp("supysonic"), library.directory) as address:
        yield Client(address)


@pytest.fixture(scope="module")
def served(library, upstream):
    with timbre_serve(library, upstream.address, "-vv") as client:
        yield client


@pytest.fixture(scope="module")
def songs(upstream):
    """Supysonic's entries, by title."""
    found = upstream.call("search3", query="", songCount=500)["searchResult3"]["song"]
    return {song["title"]: song for song in found}


@pytest.fixture
def seed(songs):
    return songs["Dub Song 1.1.1"]


def test_the_manual_has_the_settings_and_the_output(served, upstream):
    assert yaml.safe_load(in_manual("yaml"))["timbre"]["serve"].keys() == {
        *("upstream", "user", "password")
    }
    assert f" {STOCKED_TRACKS} of the server's {STOCKED_TRACKS} " in served.logged("Matched")
    shown = re.sub(r"\d+", "N", in_manual("console")).splitlines(keepends=True)[1:]
    assert set(shown) <= {re.sub(r"\d+", "N", line) for line in served.log}


def test_an_app_logs_in_asks_for_a_mix_and_plays_it(served, library, songs, seed):
    need(find_spec("libsonic"), "py-sonic")
    from libsonic import Connection

    port = int(served.address.rpartition(":")[2])
    app = Connection(f"http://{LOOPBACK}", "ann", PASSWORD, port, legacyAuth=True)
    assert app.ping()
    mix = app.getSimilarSongs(seed["id"], count=12)["similarSongs"]["song"]
    assert len(mix) == 12
    assert mix == [songs[song["title"]] for song in mix]
    assert {song["genre"] for song in mix} == {"Dub"}
    assert seed not in mix
    assert len(app.getSimilarSongs2(seed["artistId"], count=9)["similarSongs2"]["song"]) == 9
    with app.stream(mix[0]["id"]) as stream:
        assert stream.read() == (library.directory / mix[0]["path"]).read_bytes()


def test_a_mix_is_the_playlist_that_beet_gives(served, library, seed):
    title = seed["title"]
    expected = library.lines("simplaylist", f"title:{title}", "-n", 30, "-f", "$title")
    found = [song["title"] for song in served.mix(seed["id"], count=29)]
    assert len(set(found) & set(expected)) >= 26
    assert not [song for song in served.mix(seed["id"], count=500) if song["album"] == "Dub 2.1"]


@pytest.mark.parametrize("call", ["getSimilarSongs", "getSimilarSongs2"])
@pytest.mark.parametrize("kind", ["id", "albumId", "artistId", "parent", "artist's folder"])
def test_a_mix_starts_from_any_kind_of_id(served, upstream, songs, call, kind):
    song = songs["Techno Song 3.1.1"]
    id_ = (
        song.get(kind)
        or upstream.call("getMusicDirectory", id=song["parent"])["directory"]["parent"]
    )
    answer = served.call(call, id=id_, count=6)
    mix = answer[call.replace("getS", "s")]["song"]
    assert has_types(answer, ENVELOPE)
    assert [song["genre"] for song in mix if has_types(song, CHILD)] == ["Techno"] * 6


def test_similar_tracks_come_nearest_first(served, library, seed):
    matches = served.call("getSonicSimilarTracks", id=seed["id"])["sonicMatch"]
    assert all(has_types(match, SONIC_MATCH) for match in matches)
    similarities = [match["similarity"] for match in matches]
    assert 1 > similarities[0] > similarities[-1] > 0
    assert similarities == sorted(similarities, reverse=True)
    nearest = library.lines("similar", f"title:{seed['title']}", "-f", "$title")
    assert [match["entry"]["title"] for match in matches] == nearest


@pytest.mark.parametrize("end", ["Rock Song 2.1.1", "Dub Song 2.1.1"], ids=["far", "excluded"])
def test_a_path_has_both_ends(served, songs, seed, end):
    ends = {"startSongId": seed["id"], "endSongId": songs[end]["id"]}
    path = served.call("findSonicPath", **ends, count=8)["sonicMatch"]
    assert 2 < len(path) <= 8
    assert (path[0]["entry"], path[-1]["entry"]) == (seed, songs[end])
    assert path[0]["similarity"] == pytest.approx(1, abs=1e-4)
    assert 0 < path[-1]["similarity"] < 1


def test_a_path_to_its_own_start_is_that_song(served, seed):
    path = served.call("findSonicPath", startSongId=seed["id"], endSongId=seed["id"])
    assert path["sonicMatch"] == [{"entry": seed, "similarity": 1}]


@pytest.mark.parametrize(
    ("name", "method"), [("getSimilarSongs.view", "GET"), ("getSimilarSongs", "POST")]
)
def test_xml_has_the_upstreams_own_elements(served, upstream, seed, name, method):
    root = ElementTree.fromstring(served.raw(name, method, id=seed["id"], count=3).content)
    assert (root.tag, root.get("status")) == (f"{XML}subsonic-response", "ok")
    elements = root.findall(f"{XML}similarSongs/{XML}song")
    own = [
        ElementTree.fromstring(upstream.raw("getSong", id=e.get("id")).content) for e in elements
    ]
    assert len(own) == 3
    assert [element.attrib for element in elements] == [answer[0].attrib for answer in own]


def test_an_entry_is_as_fresh_as_the_upstreams(served, seed):
    [first] = served.mix(seed["id"], count=1)
    served.call("setRating", "POST", id=first["id"], rating=4)
    assert served.mix(seed["id"], count=1)[0]["userRating"] == 4
    served.call("setRating", id=first["id"], rating=0)


def test_the_extension_is_announced_for_a_server_that_has_none(served):
    for answer in (
        served.call("getOpenSubsonicExtensions"),
        served.call("getOpenSubsonicExtensions", u=None, p=None),
    ):
        assert has_types(answer, ENVELOPE)
        assert answer["openSubsonicExtensions"] == [{"name": "sonicSimilarity", "versions": [1]}]
    root = ElementTree.fromstring(served.raw("getOpenSubsonicExtensions").content)
    assert root.findtext(f"{XML}openSubsonicExtensions/{XML}versions") == "1"
    assert served.call("getOpenSubsonicExtensions", p="wrong")["error"]["code"] == 40


@pytest.mark.parametrize(
    "call",
    ["getSimilarSongs", "getSimilarSongs2", "getSonicSimilarTracks", "findSonicPath", "stream"],
)
def test_nobody_gets_in_without_the_upstreams_consent(served, seed, call):
    ids = dict.fromkeys(["id", "startSongId", "endSongId"], seed["id"])
    assert served.call(call, **ids, p="wrong")["error"]["code"] == 40
    assert served.call(call, **ids, u=None, p=None)["error"]["code"] == 10


def test_a_login_by_http_header_counts(served, upstream, seed):
    parameters = {"id": seed["id"], "count": 2, "f": "json", "c": "test"}
    for login, status in [(PASSWORD.encode(), "ok"), (b"wrong", "failed")]:
        answer = served.send("/rest/getSimilarSongs", params=parameters, auth=(b"ann", login))
        assert answer.json()["subsonic-response"]["status"] == status


def test_a_range_passes_through(served, library, seed):
    part = served.raw("stream", id=seed["id"], headers={"Range": "bytes=100-299"})
    assert (part.status_code, part.headers["Content-Range"]) == (
        206,
        f"bytes 100-299/{seed['size']}",
    )
    assert part.content == (library.directory / seed["path"]).read_bytes()[100:300]
    assert served.raw("stream", "HEAD", id=seed["id"]).headers["Content-Length"] == str(
        seed["size"]
    )


def test_for_an_unknown_id_the_upstreams_answer_stands(served, upstream):
    ours, theirs = (client.raw("getSimilarSongs", id="nothing") for client in (served, upstream))
    assert (ours.status_code, ours.content) == (theirs.status_code, theirs.content)


def test_the_manuals_lines_for_nginx(served, upstream, seed, tmp_path):
    nginx = need(shutil.which("nginx"), "nginx")
    lines, port = in_manual("nginx").replace("http://127.0.0.1:8338", served.address), free_port()
    assert served.address in lines
    file = tmp_path / "nginx.conf"
    file.write_text(NGINX.format(home=tmp_path, port=port, upstream=upstream.address, lines=lines))
    with listening([nginx, "-p", tmp_path, "-e", "stderr", "-c", file], port) as address:
        proxy, ids = Client(address), dict.fromkeys(["id", "startSongId", "endSongId"], seed["id"])
        for call in re.findall(r"`(get[A-Z]\w+|findSonicPath)`", MANUAL):
            assert proxy.call(call, **ids, count=2)["type"] == "beets-timbre"
        assert proxy.call("getSimilarSongs2.view", "POST", **ids, count=2)["similarSongs2"]["song"]
        assert proxy.call("ping") == upstream.call("ping")
