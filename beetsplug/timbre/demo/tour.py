"""The steps of the demo, each through the real `beet`."""

import glob
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml
from mediafile import MediaFile

from beetsplug.timbre.console import Console
from beetsplug.timbre.demo.music import (
    ALBUMS_PER_ARTIST,
    ARTISTS_PER_STYLE,
    FOREIGN_STYLE,
    KNOWN_STYLES,
    write_album,
    write_collection,
)

# Files stay where and as they are.
_IMPORT = {
    "autotag": False,
    "copy": False,
    "write": False,
    "resume": False,
    "duplicate_action": "keep",
    "remux_mp3_in_wav": False,
}
_NEW_ARTIST = ARTISTS_PER_STYLE + 1


class DemoError(Exception):
    """The demo cannot go on. The message is for the user."""


class Beet:
    def __init__(self, home: Path, ignored_names: Iterable[str] = ()) -> None:
        self.home = home
        config = {
            "plugins": ["timbre", "duplicates"],
            "directory": str(home / "library"),
            "create_backup_before_migrations": False,
            "ignore": [".*", *map(glob.escape, ignored_names)],
            "import": _IMPORT,
        }
        (home / "config.yaml").write_text(yaml.safe_dump(config))

    def show(self, *arguments: str) -> None:
        """Print the command and its output. An import's list of folders becomes a counter."""
        print(f"$ {shlex.join(['beet', *arguments])}", flush=True)
        lines = []
        with Console().counter("Albums", 0) as advance:
            for line in self.run(*arguments):
                if arguments[0] == "import" and Path(line).is_absolute():
                    advance(1)
                else:
                    lines.append(line)
        print(*lines, sep="\n", flush=True)

    def run(self, *arguments: str) -> Iterator[str]:
        """The lines of stdout and stderr."""
        line = ""
        with subprocess.Popen(
            [sys.executable, "-u", "-m", "beets", *arguments],
            env=os.environ | {"BEETSDIR": str(self.home)},
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                yield line.rstrip("\n")
        if process.returncode:
            raise DemoError(f"`beet {arguments[0]}` failed: {line.strip()}")

    def ids(self, *query: str) -> list[str]:
        return list(self.run("list", "-f", "$id", *query, "id+"))


def tour(home: Path, folder: Path | None) -> None:
    """Run the plugin's main job in the empty folder `home`."""
    beet, seed = _from_folder(home, folder.resolve()) if folder else _from_synthetic_music(home)
    _say("What sounds like one of the tracks?")
    beet.show("similar", "-n", "5", f"id:{seed}")
    _say("A playlist that starts from it, without tracks that do not fit.")
    beet.show("simplaylist", "-n", "10", f"id:{seed}")
    _say("Every track has a tempo and an energy, so a list can rise from calm to intense.")
    details = "energy $timbre_energy, %ifdef{timbre_bpm,$timbre_bpm bpm,no beat}: $artist - $title"
    beet.show("simplaylist", "-n", "5", "--order", "rising", "-f", details, f"id:{seed}")
    _say("That library is gone now. For your own, add timbre to `plugins` and run `beet timbre`.")


def _from_synthetic_music(home: Path) -> tuple[Beet, str]:
    _say(f"Synthesising a collection of {', '.join(KNOWN_STYLES[:-1])} and {KNOWN_STYLES[-1]}.")
    write_collection(home / "collection")
    beet = Beet(home)
    seed = _first_import(beet, "collection")

    _say(f"Two albums by new artists arrive: one is {KNOWN_STYLES[0]}, the other {FOREIGN_STYLE}.")
    for style in KNOWN_STYLES[0], FOREIGN_STYLE:
        write_album(home / "new", style, _NEW_ARTIST)
    beet.show("import", "new")
    _say("What was flagged waits in the inbox, with its novelty and the reason.")
    beet.show("novel", "-a")

    _say("Two more arrive: one without a genre, and a copy of an album under other names.")
    write_album(home / "more", KNOWN_STYLES[1], 1, ALBUMS_PER_ARTIST + 1, genres=[])
    for file in write_album(home / "more", KNOWN_STYLES[2]).iterdir():
        copy = MediaFile(file)
        copy.update({"artist": "Unknown Artist", "album": "Old Rips", "title": file.stem})
        copy.save()
    beet.show("import", "more")
    _say("Which of your genres does the first sound like, and which tracks do you have twice?")
    beet.show("timbre-genres", "-a")
    beet.show("duplicates", "-F", "-k", "timbre_recording")
    return beet, seed


def _from_folder(home: Path, folder: Path) -> tuple[Beet, str]:
    if not folder.is_dir():
        raise DemoError(f"{folder} is not a folder")
    # Beside a music file without a suffix, beets would save a copy that has one.
    walk = os.walk(folder, followlinks=True)
    beet = Beet(home, {name for _, _, names in walk for name in names if not Path(name).suffix})
    seed = _first_import(beet, str(folder))
    _say("The tracks that are least like the rest, with their novelty and the reason.")
    try:
        beet.show("novel", "--all", "-l", "5")
    except DemoError as error:  # Too little music, which is still enough for a playlist.
        print(error)
        return beet, seed
    _say(f"An album of synthetic {FOREIGN_STYLE} music arrives.")
    write_album(home / "new", FOREIGN_STYLE, _NEW_ARTIST)
    beet.show("import", "new")
    return beet, seed


def _first_import(beet: Beet, folder: str) -> str:
    """Gives the id of a track to start from."""
    _say("The first import models every track, and so sets what counts as your music.")
    beet.show("import", folder)
    analysed = beet.ids("timbre_components:1..")
    if len(analysed) < 2:
        raise DemoError(f"the demo needs at least two tracks, and {folder} has {len(analysed)}")
    return analysed[len(analysed) // 2]


def _say(text: str) -> None:
    print(f"\n# {text}", flush=True)
