"""Building a playlist from seeds, and pruning one that exists."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from beets.ui import UserError

from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.pool import LibraryPool
from mixcore.playlist.modes import Near, Path, Walk, places_in
from mixcore.playlist.outliers import nothing_is_close
from mixcore.playlist.programme import Length, Programme, Refusal
from mixcore.playlist.pruning import examine
from mixcore.playlist.sequencer import Rules, sequence
from mixcore.playlist.spacing import spread
from mixcore.points import similarity
from mixcore.tags import UNKNOWN, Tags

MAX_PRUNED = 20_000  # Every member is compared with every other.


@dataclass(frozen=True)
class Request:
    """Music is given as track ids. The fields after `likelihood` are those of mixcore's Rules."""

    length: Length
    only: list[int] | None = None
    unlike: list[int] | None = None
    destination: list[int] | None = None
    walk: bool = False
    albums: bool = False
    likelihood: bool = False
    artist_gap: int = 0
    album_gap: int = 0
    tolerance: float | None = 1.0
    ratio_s: float | None = None
    variety: int | None = None


@dataclass
class Playlist:
    """`tracks` has each id and its distance, in order. With albums, `outliers` has album ids."""

    tracks: list[tuple[int | None, float | None]] = field(default_factory=list)
    outliers: dict[int, float] = field(default_factory=dict)  # Their misfits.
    refused: list[tuple[int, Refusal]] = field(default_factory=list)
    count: int = 0  # Of tracks or albums.
    seconds: float = 0.0
    is_short: bool = False
    misses_time: bool = False
    is_far: bool = False  # Nothing in the pool is close to the seeds.
    seeds: Sequence[int] = ()  # Those that have a model.
    ends: Sequence[int] = ()  # Of a path.


def build(service: Service, seed_ids: list[int], request: Request) -> Playlist:
    """A list that starts from the seeds, with each track's distance to the nearest of them."""
    library, rules = _prepare(service, request, needs_files=True)
    pool, seeds = library.pool, library.rows_of(seed_ids, "the query")
    mode: Near
    if request.destination is None:
        mode = (Walk if request.walk else Near)(pool, seeds, places_in(rules.length, pool, seeds))
    else:
        mode = Path(pool, seeds, library.rows_of(request.destination, "--to"))
    found = sequence(mode, rules)
    rows = [pick.row for pick in found.picks]
    picks = zip(found.picks, mode.distances_to_seeds(rows).tolist() if rows else [], strict=True)
    return Playlist(
        [(track.id, distance) for pick, distance in picks for track in pick.tracks],
        {int(library.ids[row]): misfit for row, misfit in found.outliers.items()},
        list(found.refused.items()),
        count=len(rows),
        seconds=sum(track.seconds for pick in found.picks for track in pick.tracks),
        is_short=found.is_short,
        misses_time=found.misses_time,
        is_far=bool(rows and request.only) and nothing_is_close(pool, np.array(rows), seeds),
        seeds=library.tracks.ids[library.tracks.rows_of(seed_ids)].tolist(),
        ends=library.ids[mode.ends].tolist() if isinstance(mode, Path) else (),
    )


def sounds_like(service: Service, query: str, barred: list[int], albums: bool) -> dict[int, float]:
    """The similarity of each track or album that a list would take, whether its file is there."""
    library, settings = LibraryPool(service, barred, albums=albums), service.settings
    seeds = library.rows_of(service.matching(query), repr(query))
    mode = Near(library.pool, seeds, settings.sounds_like)
    # Without a gap, an artist's many tracks would match nothing but each other.
    rules = Rules(Length(settings.sounds_like), 0 if mode.plays_seeds else settings.artist_gap)
    rows = [pick.row for pick in sequence(mode, rules).picks]
    found = similarity(mode.distances_to_seeds(rows)).round(7).tolist()
    return dict(zip(library.ids[rows].tolist(), found, strict=True))


def prune(service: Service, ids: list[int | None], request: Request) -> tuple[Playlist, list[int]]:
    """The list less what breaks a rule, and the position that each of its tracks had.

    What cannot be judged stays: None, which is outside the library, and tracks without a model.
    A missing file is no reason to go.
    """
    library, rules = _prepare(service, request, needs_files=False)
    known = set(filter(None, ids))
    if len(known) > MAX_PRUNED:
        raise UserError(f"the playlist has more than the {MAX_PRUNED:,} tracks that --prune takes")
    rows = library.tracks.rows_of(sorted(known))
    if unmodelled := len(known) - len(rows):
        count = plural(unmodelled, "track")
        service.reporter.warn(f"Cannot judge {count} without a model; run `beet timbre`.")
    judged = dict(zip(library.ids[rows].tolist(), examine(library.pool, rows, rules), strict=True))
    tracks = {track.id: track for track in library.read(known)}

    programme, playlist, kept = Programme(rules.length), Playlist(), []
    for place, id_ in enumerate(ids):
        if id_ not in tracks:
            kept.append(place)
            continue
        refusal = judged[id_].reason if id_ in judged else None
        refusal = refusal if library.permits(id_) else Refusal.BARRED
        if not refusal and not programme.is_full and programme.admit([tracks[id_]]):
            kept.append(place)
            continue
        playlist.refused.append((id_, refusal or programme.refused.get(id_, Refusal.TOO_LONG)))
        if refusal is Refusal.OUTLIER:
            playlist.outliers[id_] = judged[id_].misfit
    if rules.artist_gap or rules.album_gap:
        rows = library.tracks.find(ids[place] or 0 for place in kept)
        tags = Tags(
            *(np.where(rows < 0, UNKNOWN, of[rows]) for of in vars(library.pool.tags).values())
        )
        kept = [kept[place] for place in spread(tags, rules.artist_gap, rules.album_gap)]
    distances: dict[int | None, float | None] = {id_: one.distance for id_, one in judged.items()}
    playlist.tracks = [(ids[place], distances.get(ids[place])) for place in kept]
    return playlist, kept


def _prepare(service: Service, request: Request, *, needs_files: bool) -> tuple[LibraryPool, Rules]:
    library = LibraryPool(
        service,
        [*service.excluded(), *(request.unlike or ())],
        request.only,
        albums=request.albums,
        likelihood=request.likelihood,
        needs_files=needs_files,
    )
    if request.only is not None:
        library.rows_of(request.only, "--from")
    unlike = None if request.unlike is None else library.rows_of(request.unlike, "--unlike")
    spacing = request.artist_gap, request.album_gap
    outliers = request.tolerance, request.ratio_s
    return library, Rules(request.length, *spacing, *outliers, unlike, request.variety)
