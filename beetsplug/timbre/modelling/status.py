"""`beet timbre --status`."""

from collections import Counter
from collections.abc import Sequence

from beets import ui, util
from beets.library import Library

from beetsplug.timbre.console import one_line, plural
from beetsplug.timbre.tracks import State, tracks_by_id

# The tracks that `beet timbre` leaves alone, in the words of its counts.
UNTOUCHED = {
    State.CURRENT: "up to date",
    State.AWAY: "with a model but no file",
    State.FAILED: "left out after an earlier failure",
}


def report(lib: Library, ids: Sequence[int]) -> None:
    """Count the tracks and list the failures. No file is opened."""
    states: Counter[State] = Counter()
    failures = []
    for track in tracks_by_id(lib, ids):
        state = track.state()
        if track.error:
            retry = "" if state is State.FAILED else " (will be tried again)"
            failures.append(f"{util.displayable_path(track.path)}: {track.error}{retry}")
        states[State.FAILED if track.error else state] += 1

    modelled = states[State.CURRENT] + states[State.UNCHECKED] + states[State.AWAY]
    ui.print_(
        f"{plural(states.total(), 'track')}: {modelled:,} modelled,"
        f" {states[State.WANTING]:,} not analysed, {states[State.FAILED]:,} failed"
    )
    if count := states[State.UNCHECKED]:
        ui.print_(f"{plural(count, 'file')} changed since the analysis; `beet timbre` checks that")
    if count := states[State.AWAY]:
        ui.print_(f"{plural(count, 'file')} with a model cannot be found")
    for failure in failures:
        ui.print_(one_line(failure))
