import pytest
from beets.dbcore import InvalidQueryError
from beets.library import Album, Item, Library

from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.store import matching
from beetsplug.timbre.store.database import Store


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    home = tmp_path_factory.mktemp("library")
    lib = Library(home / "library.db", str(home))
    items = [Item(title=f"Song {9 - n}", artist=f"The Band {n % 3}", path=f"{n}") for n in range(9)]
    for item in items[::2]:
        item.mood = f"calm {item.title}"
    lib.add_album(items[:3])
    album = lib.add_album(items[3:6])
    album.mood = "wild"
    album.store(inherit=False)
    for item in items[6:]:
        lib.add(item)
    yield lib
    lib._close()


@pytest.mark.parametrize("kind", [Item, Album])
@pytest.mark.parametrize(
    "terms",
    [
        "",
        "artist:'Band 1' song",
        "mood:calm",
        "mood:wild",
        "^mood:calm albumartist:1 , mood::7$",
        "mood::^$",
        "filesize:0 title-",
        "mood+",
        "artpath+",
        ["artist:Band 2"],
    ],
    ids=str,
)
def test_the_ids_are_those_that_beets_finds(lib, terms, kind):
    expected = [one.id for one in (lib.items if kind is Item else lib.albums)(terms)]
    assert matching.matching_ids(Store(lib, Reporter()), terms, kind, listed=True) == expected
    assert matching.matching_ids(Store(lib, Reporter()), terms, kind) == sorted(expected)


def test_an_apostrophe_is_no_open_quote():
    query, _ = matching.parse("title:Don't year:1990")
    assert query.match(Item(title="Don't Stop", year=1990))
    assert not query.match(Item(title="Dont Stop", year=1990))


@pytest.mark.parametrize("terms", ["'open", "year:soon"])
def test_a_bad_query_is_beets_own_error(lib, terms):
    with pytest.raises(InvalidQueryError):
        matching.matching_ids(Store(lib, Reporter()), terms)
