import pytest

from beetsplug.timbre.service.songs import song_keys


@pytest.mark.parametrize(
    ("artist", "title"),
    [
        ("the band", "DON\u2019T STOP, CAFE"),
        ("Band", "Don't Stop Café (2011 Remaster)"),
        ("The Band", "Don't Stop Café - Remastered 2009"),
        ("The Band", "Don't Stop Café - 2009 Digital Remaster"),
        ("The Band", "Don't Stop Café Remastered"),
        ("The Band", "Don't Stop Café [Live at Leeds] (Mono)"),
        ("The Band", "Don't Stop Café - Single Version / Mono"),
        ("The Band & His Friends", "Don't Stop Café"),
        ("Band Quintet", "Don't Stop Café"),
        ("The Band feat. Guest", "Don't Stop Café (feat. Guest)"),
    ],
)
def test_copies_are_one_song(artist, title):
    assert song_keys(artist, title) & song_keys("The Band", "Don't Stop Café")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("A", "Song"), ("B", "Song")),
        (("A", "Song (Part 1)"), ("A", "Song (Part 2)")),
        (("A", "Song (Part 1, Live)"), ("A", "Song (Part 2, Live)")),
        (("A", "Song"), ("A", "Song (Reprise)")),
        (("A", "Suite - Morning"), ("A", "Suite - Night")),
        (("A", "Suite - Morning - Live"), ("A", "Suite - Night - Live")),
        (("A", "Six Ft Under"), ("A", "Six Ft Tall")),
        (("A", "Etude in C"), ("A", "Etude in C#")),
        (("A", "春"), ("A", "秋")),
        (("A", "?"), ("A", "!")),
        (("A", ""), ("A", "")),
        (("", "Song"), ("", "Song")),
        (("Various Artists", "Song"), ("Various Artists", "Song")),
        (("A", "Track 01"), ("A", "Track 01")),
        (("A", "[untitled]"), ("A", "[untitled]")),
        (("A", "I. Allegro con brio"), ("A", "I. Allegro con brio")),
    ],
    ids=str,
)
def test_these_are_different_songs(one, other):
    assert not song_keys(*one) & song_keys(*other)


def test_one_recording_is_one_song_under_any_name():
    assert song_keys("A", "Intro", "some-id") & song_keys("B", "Other", "some-id")
