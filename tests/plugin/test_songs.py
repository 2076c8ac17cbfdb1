import pytest

from beetsplug.timbre.service.songs import read_title
from mixcore.playlist.songs import Songs, Track
from mixcore.tags import artist_labels, label, lead_artist


def are_one_song(*tags):
    """By their tags alone: the two are of the same duration, and on different albums."""
    one, other = (
        Track(id_, 200, album=id_, **read_title(lead_artist(artist), *rest)._asdict())
        for id_, (artist, *rest) in enumerate(tags, 1)
    )
    return other in Songs([one])


@pytest.mark.parametrize(
    "tags",
    [
        ("the band", "DON\u2019T STOP, CAFE"),
        ("Band", "Don't Stop Café (2011 Remaster)"),
        ("The Band", "Don't Stop Café - Remastered 2009"),
        ("The Band", "Don't Stop Café - 2009 Digital Remaster"),
        ("The Band", "Don't Stop Café Remastered"),
        ("The Band", "Don't Stop Café [Live at Leeds] (Mono)"),
        ("The Band", "Don't Stop Café - Single Version / Mono"),
        ("The Band", "Don't Stop Café (En Vivo)"),
        ("The Band & His Friends", "Don't Stop Café"),
        ("Band Quintet", "Don't Stop Café"),
        ("The Band feat. Guest", "Don't Stop Café (feat. Guest)"),
    ],
    ids=str,
)
def test_versions_are_one_song(tags):
    assert are_one_song(tags, ("The Band", "Don't Stop Café"))


@pytest.mark.parametrize(
    ("album", "is_live"),
    [("Live at Leeds", True), ("Tokyo (Live)", True), ("Live Through This", False)],
)
def test_a_live_album_marks_its_tracks(album, is_live):
    assert are_one_song(("A", "Roxanne", album), ("A", "Roxanne")) is is_live


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("A", "A Long Song"), ("B", "A Long Song")),
        (("A", "Song (Part 1)"), ("A", "Song (Part 2)")),
        (("A", "Song (Part 1, Live)"), ("A", "Song (Part 2, Live)")),
        (("A", "Song"), ("A", "Song (Reprise)")),
        (("A", "Suite - Morning - Live"), ("A", "Suite - Night - Live")),
        (("A", "Six Ft Under"), ("A", "Six Ft Tall (Live)")),
        (("A", "Etude in C"), ("A", "Etude in C#")),
        (("A", "春 (Live)"), ("A", "秋")),
        (("A", "? (Live)"), ("A", "!")),
        (("A", ""), ("A", "", "Live")),
        (("", "A Long Song"), ("", "A Long Song")),
        (("Various Artists", "A Long Song"), ("Various Artists", "A Long Song")),
        (("A", "トラック 1", "Live", 1), ("A", "トラック 1", "Studio", 1)),
        (("A", "Kyrie"), ("A", "Kyrie")),
        (("A", "Main Title"), ("A", "Main Title")),
        (("A", "I. Allegro con brio"), ("A", "I. Allegro con brio")),
    ],
    ids=str,
)
def test_these_are_different_songs(one, other):
    assert not are_one_song(one, other)


@pytest.mark.parametrize(
    ("credit", "artists", "lead"),
    [
        ("X feat. Y", [], "X"),
        ("X; Y", [], "X"),
        ("X (Ft. Y & Z)", [], "X"),
        ("X featuring Y", ["X featuring Y"], "X"),
        ("Y with X", ["X", "Y"], "X"),
        ("Edited", ["X"], "Edited"),
        ("Simon & Garfunkel", [], "Simon & Garfunkel"),
        ("Little Feat & Friends", [], "Little Feat & Friends"),
        ("Little Feat feat. Y", [], "Little Feat"),
    ],
)
def test_the_lead_artist(credit, artists, lead):
    assert lead_artist(credit, artists) == lead


def test_ids_join_spellings_and_part_namesakes():
    names = ["Bjork", "Björk", "Björk", "Nirvana", "Nirvana", "Nirvana", "", "", "Solo"]
    found = artist_labels(names, ["b", "b", "", "us", "uk", "", "", "x", ""]).tolist()
    assert found[:4] == [label("Bjork")] * 3 + [label("Nirvana")]
    assert found[4:] == [label("uk"), label("Nirvana"), label(""), label("x"), label("Solo")]
