"""Results go to stdout, and everything else to stderr."""

import json
import sys
from collections.abc import Iterable
from threading import RLock
from typing import Any

from beets import logging, ui

log = logging.getLogger("beets.timbre")

# A tag or a file name must not be able to add a line or steer the terminal.
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def one_line(text: str) -> str:
    return text.translate(_CONTROLS)


def note(text: str) -> None:
    """Tell the user one line, above the progress bar if there is one."""
    line = one_line(text)
    if bars := getattr(sys.modules.get("tqdm"), "tqdm", None):
        bars.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr, flush=True)


def print_json(record: Any) -> None:
    """Print one result as a line of JSON. Paths are `os.fsdecode`d first, by the caller."""
    ui.print_(json.dumps(record, allow_nan=False))


def progress(
    steps: Iterable[Any] | None = None,
    description: str = "",
    *,
    total: int | None = None,
    unit: str = "track",
) -> Any:
    """A tqdm bar with the time left, drawn on a terminal only, and wiped when done."""
    from tqdm import tqdm

    # tqdm's default lock is a semaphore, which a killed process would leak.
    tqdm.set_lock(RLock())
    return tqdm(
        steps,
        description,
        total=total,
        unit=unit,
        disable=None,
        leave=False,
        dynamic_ncols=True,
        smoothing=0.05,
    )


def plural(count: int, noun: str) -> str:
    """`1 track`, `2,000 tracks`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
