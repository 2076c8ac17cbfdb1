import re
import shutil
import subprocess
import sys

from beetsplug.timbre.demo.music import write_album


def demo(beet, *arguments, status=0):
    """`beet` stands for the user's own library."""
    result = subprocess.run(
        [sys.executable, "-m", "beetsplug.timbre.demo", *arguments],
        env=beet.env,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stdout + result.stderr
    assert not beet.database.exists()
    return result


def output_of(command, text):
    return text.split(f"$ beet {command}")[1].split("\n\n")[0].splitlines()[1:]


def test_the_demo_flags_the_foreign_album_and_plays_one_style(beet):
    text = demo(beet).stdout
    assert any("flagged Ambient" in line for line in output_of("import new", text))
    [flagged] = output_of("novel", text)
    assert "Ambient 8.1" in flagged
    suggestion = output_of("timbre-genres", text)[0]
    assert suggestion.endswith("Techno 1.3  [Techno]")
    assert len(output_of("duplicates", text)) == 8
    energies = re.findall(r"^energy ([\d.]+), ", text, re.MULTILINE)
    assert len(energies) == 5
    assert energies[0] <= energies[-1]
    for command, count in ("similar", 5), ("simplaylist", 10):
        tracks = [line for line in output_of(command, text) if line.count(" - ") == 2]
        assert len(tracks) == count
        assert len({track.split()[0] for track in tracks}) == 1


def test_the_demo_leaves_a_folder_untouched(beet, tmp_path):
    folder = tmp_path / "my müsic"
    for artist in range(1, 4):
        for style in "rock", "folk":
            album = write_album(folder, style, artist, seconds=3)
    shutil.copy(album / "01.flac", album / "no suffix")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before = contents()
    text = demo(beet, folder).stdout
    assert contents() == before
    assert len([line for line in output_of("novel", text) if line.endswith("]")]) == 5
    assert any(" Song " in line for line in output_of("simplaylist", text))


def test_the_demo_names_a_folder_without_music(beet, tmp_path):
    assert "is not a folder" in demo(beet, tmp_path / "nowhere", status=1).stderr
    (tmp_path / "empty").mkdir()
    assert "empty has 0" in demo(beet, tmp_path / "empty", status=1).stderr
