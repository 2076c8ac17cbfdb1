import pytest
from beets.library import Album, Item, Library

from tests.support.beet import Beet

TRACK_QUERIES = {
    "novelty:0.9..": "CDcd",
    "novelty:..0.5": "Bb",
    "novelty:0.9": "Cc",
    "^novelty:0.9..": "ABab",
    "novel:true": "Dd",
    "novel:false": "Cc",
    "^novel:true": "ABCabc",
    "album_novelty:0.5..0.95": "c",
    "^album_novel:true": "ABCDabc",
}
ALBUM_QUERIES = {
    "album_novelty:0.9..": "cd",
    "album_novel:true": "d",
    "^album_novel:true": "abc",
    "novel:true": "d",
    "timbre_bpm:101..102": "bc",
    "^timbre_bpm:101..102": "ad",
    "timbre_energy:0.3..": "d",
    "timbre_energy:0.3.. ^unknown:x": "d",
    "timbre_moods:Sad": "bd",
    "timbre_moods:Sad ^unknown:x": "bd",
}
# A term on an unknown attribute makes beets match every term in Python.
IN_PYTHON = " ^unknown:x"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Albums and singletons in each state. Those that match most queries come last."""
    beet = Beet(tmp_path_factory.mktemp("scored"))
    lib = Library(beet.database, str(beet.directory))
    states = {"a": None, "b": (0.1, None), "c": (0.9, False), "d": (1.0, True)}
    for name, state in states.items():
        values = {} if state is None else {"novelty": state[0], "novel": state[1]}
        values = {key: value for key, value in values.items() if value is not None}
        lib.add(Item(title=name.upper(), artist=name, path=f"/{name}1", **values))
        track = Item(title=name, artist=name, album=name, path=f"/{name}2", **values)
        n = "abcd".index(name)
        moods = "chill; sad" if n % 2 else "happy"
        track.update({"timbre_bpm": 100 + n, "timbre_energy": n / 10, "timbre_moods": moods})
        album: Album = lib.add_album([track])
        album.update({f"album_{key}": value for key, value in values.items()})
        album.store(inherit=False)
    lib._close()
    return beet


@pytest.fixture(scope="module")
def matches(scored):
    """The titles that each query finds. smartplaylist runs them all in one `beet`."""
    queries = [("query", query + more) for query in TRACK_QUERIES for more in ("", IN_PYTHON)]
    queries += [("album_query", query) for query in ALBUM_QUERIES]
    lists = [{"name": f"{n}.m3u", kind: query} for n, (kind, query) in enumerate(queries)]
    scored.configure(
        plugins=["timbre", "smartplaylist"],
        smartplaylist={"playlist_dir": str(scored.home), "uri_format": "$id", "playlists": lists},
    )
    scored("splupdate")
    titles = dict(scored.sql("SELECT id, title FROM items"))
    found = ((scored.home / playlist["name"]).read_text().split() for playlist in lists)
    return {
        query: "".join(sorted(titles[int(id_)] for id_ in ids))
        for query, ids in zip(queries, found, strict=True)
    }


@pytest.mark.parametrize(("query", "expected"), TRACK_QUERIES.items())
def test_sql_and_python_agree(matches, query, expected):
    assert matches["query", query] == matches["query", query + IN_PYTHON] == expected


@pytest.mark.parametrize(("query", "expected"), ALBUM_QUERIES.items())
def test_album_queries(matches, query, expected):
    assert matches["album_query", query] == expected


def test_a_limit_applies_after_the_query(scored):
    if "--limit" not in scored("ls", "--help").stdout:
        pytest.skip("this version of beets has no `ls -l`")
    assert scored.lines("ls", "-l1", "-f", "$artist $novelty", "novel:true") == ["d 1.00"]
    assert scored.lines("ls", "-al1", "-f", "$album", "album_novelty:0.95..") == ["d"]


def test_a_bad_number_is_an_invalid_query(scored):
    assert "invalid query" in scored.error("ls", "novelty:high")
