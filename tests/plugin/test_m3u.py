import os
import random

import pytest
from beets.ui import UserError

from beetsplug.timbre import m3u
from beetsplug.timbre.commands.common import write_output

MUSIC = os.path.abspath("/music")  # noqa: PTH100
SONG = os.path.join(MUSIC, "Café", "01 100%.mp3")  # noqa: PTH118
PIECES = [
    *(b"#EXTM3U", b"#EXTINF:1,x", b"\xef\xbb\xbf", b"\r", b"\n", b"\r\n", b" ", b"\t", b"#", b"%"),
    *(b"%41", b"%ff", b"%00", b"/", b"\\", b"..", b"file:", b"file:///", b"http://[", b"C:"),
    *(b"a", b"b.mp3", b"\xe9", b"\xc3\xa9", b"\xe2\x80\xa8", b"\x0c", b"\xed\xa0\x80"),
]


def scrambled(rng, pieces=PIECES, most=30):
    return b"".join(rng.choices(pieces, k=rng.randint(1, most)))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_playlist_reads_the_same_however_it_was_saved(ending, encoding):
    lines = ["#EXTM3U", "", "#EXTINF:3,Café", "  é.mp3 ", "\t", "b.mp3"]
    entries = m3u.parse(ending.join(lines).encode(encoding)).entries
    assert entries == [m3u.Entry("é.mp3", ("#EXTINF:3,Café",)), m3u.Entry("b.mp3")]


@pytest.mark.parametrize(
    "line",
    [
        SONG,
        "Café/01 100%.mp3",
        "..\\music\\Café\\01 100%.mp3",
        '"Café/01 100%.mp3"',
        "Caf%C3%A9/01%20100%25.mp3",
        "file:///music/Caf%C3%A9/01%20100%25.mp3",
        "FILE://localhost/music/Café/01 100%.mp3",
        "file:/music/Caf%C3%A9/01%20100%25.mp3",
        "/mnt/phone/Café/01 100%.mp3",
    ],
)
def test_each_spelling_leads_to_the_file(line):
    assert SONG in m3u.readings(line, [MUSIC], prefix="/mnt/phone/")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"fLaC\0\0", "not text"),
        (b"[playlist]\nFile1=a.mp3", "not in the M3U format"),
        (b"a\n" * (m3u.MAX_ENTRIES + 1), "more than 100,000 entries"),
        (b"a" * (m3u.MAX_LINE + 1), "a line of more than"),
        (b"\n" * (m3u.MAX_BYTES + 1), "larger than 32 MB"),
    ],
    ids=range(5),
)
def test_what_is_no_playlist_is_refused_with_its_name_and_the_cause(tmp_path, data, cause):
    (tmp_path / "bad.m3u").write_bytes(data)
    with pytest.raises(UserError, match=rf"bad\.m3u: .*{cause}"):
        m3u.read(tmp_path / "bad.m3u")


def test_any_bytes_parse_to_entries_that_survive_a_round_trip():
    rng = random.Random(0)
    for _ in range(3000):
        playlist = m3u.parse(scrambled(rng))
        assert m3u.parse(m3u.render(playlist, extended=True)) == playlist
        for entry in playlist.entries:
            assert all(map(os.path.isabs, m3u.readings(entry.location, [MUSIC])))


@pytest.mark.skipif(os.name == "nt", reason="Windows allows few of these names")
@pytest.mark.parametrize(
    "style",
    [
        m3u.Style(),
        m3u.Style(relative_to=MUSIC),
        m3u.Style(relative_to=MUSIC, urlencode=True, prefix="http://host.invalid/"),
    ],
)
def test_any_name_and_title_make_one_entry_that_leads_to_the_file(style):
    rng = random.Random(1)
    for _ in range(2000):
        path = os.path.normpath(f"{MUSIC}/{os.fsdecode(scrambled(rng, most=5))}")
        info = m3u.info_line(1, os.fsdecode(scrambled(rng)))
        data = m3u.render(
            m3u.Playlist([m3u.Entry(style.location(1, path), (info,))]), extended=True
        )
        [entry] = m3u.parse(data).entries
        assert path in m3u.readings(entry.location, [MUSIC], style.prefix)


def test_a_failed_write_leaves_the_old_list_and_no_draft(tmp_path, monkeypatch):
    def full_disk(self, data):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    file = tmp_path / "list.m3u"
    write_output(file, b"old\n")
    monkeypatch.setattr(type(file), "write_bytes", full_disk)
    with pytest.raises(UserError, match="No space left"):
        write_output(file, b"new\n")
    assert [(path, path.read_bytes()) for path in tmp_path.iterdir()] == [(file, b"old\n")]
