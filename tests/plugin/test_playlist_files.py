"""Playlists that other systems have saved, and paths for other players."""

import os
from urllib.parse import unquote

import pytest

from tests.support.playlists import SEED, column, path_of, write_list

TITLES = [f"Rock Song {artist}.1.1" for artist in range(1, 5)]


def on_windows(line):
    return "E:\\Music\\" + line.replace("/", "\\")


@pytest.fixture
def lines(stocked):
    """Paths below the music folder, of which the first has accents."""
    old, name = path_of(stocked, TITLES[0]), "Rock Band 1/Rock 1.1/01 Café\u2019s Été.flac"
    old.rename(stocked.directory / name)
    stocked.sql("UPDATE items SET path = ? WHERE title = ?", name.encode(), TITLES[0])
    return [path_of(stocked, title).relative_to(stocked.directory).as_posix() for title in TITLES]


def test_lists_from_other_systems_give_what_a_clean_list_gives(stocked, lines):
    spellings = {
        "utf-8": lambda line: f"/mnt/nas/{line}".upper(),
        "utf-8-sig": lambda line: f'"{stocked.directory / line}"',
        "cp1252": on_windows,
        "utf-16": on_windows,
        "mac-roman": lambda line: line.split("/")[-1],
    }
    clean = stocked.lines("simplaylist", "--prune", write_list(stocked, "a.m3u", TITLES), "-o", "-")
    for encoding, spell in spellings.items():
        ending = "\r" if encoding == "mac-roman" else "\r\n"
        (stocked.home / "b.m3u").write_bytes(ending.join(map(spell, lines)).encode(encoding))
        assert stocked.lines("simplaylist", "--prune", "b.m3u", "-o", "-") == clean, encoding


def test_seeds_come_from_standard_input_and_through_a_link(stocked, lines, tmp_path):
    expected = column(stocked, "id", "--seeds", write_list(stocked, "a.m3u", TITLES))
    assert column(stocked, "id", "--seeds", "-", stdin="\n".join(lines)) == expected
    # Under these names, only the list's real folder leads to the files.
    (tmp_path / "real").mkdir()
    for number, line in enumerate(lines):
        (tmp_path / "real" / str(number)).symlink_to((stocked.directory / line).parent)
    relative = (f"{number}/{line.split('/')[-1]}\n" for number, line in enumerate(lines))
    (tmp_path / "real" / "list.m3u").write_text(f"{lines[0]}\n{''.join(relative)}", "utf-8")
    (stocked.home / "link.m3u").symlink_to(tmp_path / "real" / "list.m3u")
    assert column(stocked, "id", "--seeds", "link.m3u") == expected


def test_an_ambiguous_line_is_named_and_another_artists_file_is_not_taken(stocked, lines):
    for id_ in 1, 2:
        stocked.sql("UPDATE items SET path = ? WHERE id = ?", b"%d/Hits/Intro.flac" % id_, id_)
    stranger = lines[1].replace("Rock Band 2", "Stranger")
    text = "\n".join(map(on_windows, [lines[0], stranger])) + "\nHits/Intro.flac"
    done = stocked("simplaylist", "--seeds", "-", stdin=text)
    assert "1 seed: Rock Band 1" in done.stderr
    assert "Not in the library: E:\\Music\\Stranger" in done.stderr
    assert "Ambiguous: Hits/Intro.flac could be any of 2 tracks" in done.stderr


def test_a_file_name_alone_counts_only_if_it_explains_much_of_the_list(stocked, lines):
    elsewhere = [on_windows(f"Other/Folders/{line.split('/')[-1]}") for line in lines]
    done = stocked("simplaylist", "--seeds", "-", stdin="\n".join([lines[0], *elsewhere[1:]]))
    assert "4 seeds" in done.stderr
    strangers = [elsewhere[0], "/mnt/A/B/02 Lost.flac", "/mnt/A/B/03 Lost.flac"]
    done = stocked("simplaylist", "--prune", "-", "-o", "-", stdin="\n".join(strangers))
    assert done.stdout.splitlines() == strangers


@pytest.mark.parametrize(("start", "folder"), [("playlist", "lists/moods"), ("library", "")])
def test_paths_are_relative_to_the_playlist_or_the_library(stocked, start, folder):
    stocked.configure(
        timbre={"playlist_dir": str(stocked.directory / "lists"), "relative_to": start}
    )
    stocked("simplaylist", SEED, "-n", 3, "-o", "moods/a.m3u")
    written = (stocked.directory / "lists/moods/a.m3u").read_text("utf-8").splitlines()
    assert [(stocked.directory / folder / line).is_file() for line in written] == [True] * 3
    assert not any(map(os.path.isabs, written))


def test_the_recipe_for_vlc_spells_a_hash(stocked):
    file = path_of(stocked, TITLES[0]).rename(stocked.directory / "#1 hit.flac")
    stocked.sql("UPDATE items SET path = ? WHERE title = ?", file.name.encode(), TITLES[0])
    stocked.configure(timbre={"prefix": "file://", "urlencode": True})
    [line] = stocked.lines("simplaylist", SEED, "-n", 1, "-o", "-")
    assert "#" not in line
    assert unquote(line) == f"file://{file}"
