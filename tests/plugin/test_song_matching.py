"""Which track a server's song is: the right one, or none."""

import random

import pytest
from beets.library import Item, Library

from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.song_matching import NO_TRACK, Song, keys_of, match_songs
from beetsplug.timbre.settings import Settings

SONG = Song("Björk/Post/01 Army.flac", "Army of Me", "Björk", "Post", 1, 1, "", 234, 1000)
MADE_UP = "Björk/Post/01-01 - Army of Me.flac"


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    library = Library(":memory:", str(tmp_path_factory.mktemp("music")), set_music_dir=False)
    yield library
    library._close()


@pytest.fixture
def match(lib, tmp_path):
    """`match(tracks, songs)` gives the place among the tracks of each song's, or None."""
    with lib.transaction() as transaction:
        transaction.mutate("DELETE FROM items")

    def match(tracks, songs):
        for path, title, artist, album, disc, track, recording, seconds, size in tracks:
            file = tmp_path / path
            if size:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(bytes(size))
            tags = {"title": title, "artist": artist, "album": album, "disc": disc, "track": track}
            lib.add(Item(path=bytes(file), mb_trackid=recording, length=seconds + 0.4, **tags))
        ids = match_songs(Service(lib, Settings(), Reporter()), keys_of(songs))
        return [None if id_ == NO_TRACK else id_ - 1 for id_ in ids]

    return match


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        pytest.param({}, {"path": MADE_UP}, id="made-up path"),
        pytest.param({"size": 0}, {"path": MADE_UP}, id="disk offline"),
        pytest.param({}, {"path": "", "artist": "BJO\u0308RK", "size": 7}, id="case and accents"),
        pytest.param({}, {"path": MADE_UP, "artist": "Björk • Tricky"}, id="joined artists"),
        pytest.param({}, {"path": MADE_UP, "album": "Post (Deluxe)"}, id="album's version"),
        pytest.param({}, {"title": "Old", "path": f"/mnt/{SONG.path}"}, id="old tags"),
        pytest.param({}, {"title": "Old", "path": "D:\\Post\\01 Army.flac"}, id="Windows"),
        pytest.param({}, {"seconds": 200}, id="another estimate of the duration"),
        pytest.param(
            {"album": ""},
            {"album": "[Unknown Album]", "path": "Björk/x/Army of Me.mp3", "size": 7},
            id="converted single",
        ),
        pytest.param({}, {"album": "", "path": "Post/01 Army.mp3", "size": 7}, id="converted"),
        pytest.param(
            {"recording": "abc"},
            {"recording": "ABC", "path": "", "title": "アーミー", "size": 7},
            id="MusicBrainz id",
        ),
        pytest.param(
            {"title": "", "artist": "", "album": "", "disc": 0, "track": 0},
            {
                "title": "01 Army",
                "artist": "[Unknown Artist]",
                "album": "",
                "path": "a/01 Army.flac",
            },
            id="no tags",
        ),
    ],
)
def test_the_same_file_is_found(match, ours, theirs):
    assert match([SONG._replace(**ours)], [SONG._replace(**theirs)]) == [0]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        pytest.param({}, {"seconds": 300, "size": 7}, id="same tags and path, another duration"),
        pytest.param({}, {"album": "Live", "size": 7, "path": "a/b/c.flac"}, id="live"),
        pytest.param({}, {"title": "Isobel", "path": "Björk/Post/x.flac"}, id="same size"),
        pytest.param({}, {"title": "Isobel", "size": 7}, id="same path"),
        pytest.param(
            {}, {"artist": "Helmet", "album": "B", "path": "Helmet/B/01 Army.flac"}, id="cover"
        ),
        pytest.param({"recording": "abc"}, {"recording": "def", "size": 7}, id="another recording"),
        pytest.param(
            {"artist": "Unknown Artist", "album": "Unknown Album"},
            {"artist": "Unknown Artist", "album": "Unknown Album", "path": "", "size": 7},
            id="placeholders",
        ),
    ],
)
def test_another_file_is_not_taken_for_it(match, ours, theirs):
    assert match([SONG._replace(**ours)], [SONG._replace(**theirs)]) == [None]


def test_editions_with_one_made_up_path_are_told_apart_by_size(match):
    tracks = [SONG._replace(path=MADE_UP), SONG._replace(path="Remaster/01.flac", size=2000)]
    assert match(tracks, [SONG._replace(path=MADE_UP, size=2000)]) == [1]


def test_twins_are_told_apart_by_path_or_not_at_all(match):
    twins = [SONG._replace(path=f"{disk}/{SONG.path}") for disk in "abc"]
    songs = [twins[1], twins[0], SONG._replace(path=MADE_UP), SONG._replace(path=MADE_UP)]
    assert match(twins, songs) == [1, 0, None, None]


def test_either_side_may_be_empty(match):
    assert match([], [SONG]) == [None]
    assert match([SONG], []) == []


def test_no_song_gets_the_wrong_track_among_many_that_are_alike(match):
    rng = random.Random(0)
    files = [
        SONG._replace(
            path=f"{number}/01.flac",
            title=rng.choice(["Allegro", "Adagio", "Intro"]),
            album=f"Sonatas {number // 6}",
            seconds=100 + 5 * (number % 6) + rng.randrange(2),
            size=1000 + number,
        )
        for number in range(200)
    ]
    tracks, served = rng.sample(files, 150), rng.sample(files, 150)
    songs = [file._replace(path=f"Björk/{file.album}/{file.title}.flac") for file in served]
    expected = [tracks.index(file) if file in tracks else None for file in served]
    assert match(tracks, songs) == expected
