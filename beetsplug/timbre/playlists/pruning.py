"""Takes the outliers out of an existing playlist."""

import math
from collections import Counter

import numpy as np
from beets.ui import UserError

from beetsplug.timbre.console import note, plural
from beetsplug.timbre.playlists.output import Line, deliver
from beetsplug.timbre.playlists.reading import read_playlist
from beetsplug.timbre.playlists.request import Request
from mixcore.playlist.programme import Programme, Refusal
from mixcore.playlist.pruning import examine
from mixcore.playlist.sequencer import Rules
from mixcore.playlist.spacing import spread
from mixcore.tags import UNKNOWN, Tags

# Every member is compared with every other.
MAX_TRACKS = 20_000
_SUMMARIES = {
    Refusal.OUTLIER: "not fitting",
    Refusal.UNLIKE: "near the unwanted sound",
    Refusal.SAME_SONG: "repeating a song",
    Refusal.MISSING: "without a file",
    Refusal.BARRED: "excluded",
    Refusal.TOO_LONG: "beyond the length",
}


def prune(request: Request) -> None:
    """Print or write the playlist less what breaks a rule. What cannot be judged stays."""
    shelf, rules = request.shelf, request.rules(default_count=math.inf)
    source = read_playlist(request, request.options.prune)
    known = {id_ for id_ in source.ids if id_}
    if len(known) > MAX_TRACKS:
        raise UserError(f"{source.file} has more than the {MAX_TRACKS:,} tracks that --prune takes")
    rows = shelf.rows(known)
    if unmodelled := len(known) - len(rows):
        note(f"Cannot judge {plural(unmodelled, 'track')} without a model; run `beet timbre`.")
    findings = dict(zip(shelf.ids[rows].tolist(), examine(shelf.pool, rows, rules), strict=True))
    tracks = {track.id: track for track in shelf.tracks(known)}

    programme = Programme(rules.length)
    lines: list[Line] = []
    dropped: list[tuple[int, Refusal]] = []
    for id_, entry in zip(source.ids, source.entries, strict=True):
        if id_ is None:
            lines.append(Line(None, None, entry))
            continue
        finding = findings.get(id_)
        reason = (finding and finding.reason) if shelf.permits(id_) else Refusal.BARRED
        if not reason and not programme.is_full and programme.admit([tracks[id_]]):
            lines.append(Line(id_, finding.distance if finding else None, entry))
        else:
            dropped.append((id_, reason or programme.refused.get(id_, Refusal.TOO_LONG)))

    request.explain(
        {
            id_: why.value
            + (f" (misfit {findings[id_].misfit:.2f})" if why is Refusal.OUTLIER else "")
            for id_, why in dropped
        }
    )
    counts = Counter(why for _, why in dropped)
    summary = ", ".join(f"{count:,} {_SUMMARIES[why]}" for why, count in counts.items())
    kept = f"Kept {len(lines):,} of {plural(len(source.entries), 'track')}"
    note(f"{kept}; left out {summary}." if dropped else f"{kept}.")
    if request.options.artist_gap or request.options.album_gap:
        lines = _spaced(request, lines, rules)
    deliver(request, lines, source)


def _spaced(request: Request, lines: list[Line], rules: Rules) -> list[Line]:
    index = request.shelf.index
    rows = index.find(line.id or 0 for line in lines)
    artist, album = (
        np.where(rows < 0, UNKNOWN, kind[rows]) for kind in (index.tags.artist, index.tags.album)
    )
    tags = Tags(artist, album, np.zeros_like(artist))
    return [lines[place] for place in spread(tags, rules.artist_gap, rules.album_gap)]
