"""How the interfaces talk: results go to stdout, and everything else to stderr."""

import json
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from beets.library import Album, Item

from beetsplug.timbre.reporting import Reporter

# A tag or a file name must not be able to add a line or steer the terminal.
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_WARNINGS_KEPT = 20
_BAR: dict[str, Any] = {"disable": None, "leave": False, "dynamic_ncols": True, "smoothing": 0.05}


def one_line(text: str) -> str:
    return text.translate(_CONTROLS)


def name_of(music: Item | Album) -> str:
    """As `beet ls` would put it, or for untagged music, where it is."""
    is_named = music.album if isinstance(music, Album) else music.title
    return format(music, "" if is_named else "$path")


def note(text: str) -> None:
    """Tell the user one line, above the progress bar if there is one."""
    line = one_line(text)
    if bars := getattr(sys.modules.get("tqdm"), "tqdm", None):
        bars.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr, flush=True)


def print_json(record: Any) -> None:
    """Print one result as a line of JSON. Paths are `os.fsdecode`d first, by the caller."""
    print(json.dumps(record, allow_nan=False))  # It is ASCII, and beets' own printing is slow.


class Console(Reporter):
    """Warns on stderr, and draws progress bars if that is a terminal.

    Unless it `repeats`, it keeps back a warning that is among its latest.
    """

    def __init__(self, *, repeats: bool = True) -> None:
        self._latest: deque[str] = deque(maxlen=0 if repeats else _WARNINGS_KEPT)

    def warn(self, text: str) -> None:
        if text not in self._latest:
            self._latest.append(text)
            note(text)

    @contextmanager
    def counter(self, task: str, total: int) -> Iterator[Callable[[int], object]]:
        from tqdm import tqdm

        # tqdm's default lock is a semaphore, which a killed process would leak.
        tqdm.set_lock(RLock())
        with tqdm(None, task, total, unit="", **_BAR) as bar:
            yield bar.update
