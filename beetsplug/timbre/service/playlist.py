"""Building a playlist from seeds: a mix, a path, or the next tracks of a radio."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from beets.library import Album, Item
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Ids, Service
from beetsplug.timbre.service.pool import Selection
from mixcore.arrays import Floats, Ints
from mixcore.energy import energy
from mixcore.playlist import draft
from mixcore.playlist.mix import distances_to_seeds, mix, plays_seeds
from mixcore.playlist.ordering import Shape, by_energy, spread_within_shape
from mixcore.playlist.path import path
from mixcore.playlist.pool import Pool
from mixcore.playlist.radio import continue_radio
from mixcore.playlist.rules import Length, Refusal, Rules
from mixcore.playlist.spacing import spread
from mixcore.points import similarity
from mixcore.tags import Tags


@dataclass(frozen=True)
class Request:
    """Music is given as track ids. mixcore's Rules explains the fields that it shares.

    With `stops`, the list is a path from the seeds through each of them. `weights` are those of
    the seeds. Gaps that are None are the settings'. `inbox` lets in all flagged music, and
    `exempt` tracks may be played even if they are excluded or outside `only`.
    """

    length: Length
    only: Ids | None = None
    unlike: Ids | None = None
    avoid: Ids = ()
    exempt: Ids = ()
    stops: Sequence[Ids] = ()
    weights: Mapping[int, float] | None = None
    walk: bool = False
    albums: bool = False
    order: Shape | None = None
    inbox: bool = False
    likelihood: bool = False
    artist_gap: int | None = None
    album_gap: int | None = None
    tolerance: float | None = 1.0
    ratio_s: float | None = None
    variety: int | None = None
    any_duration: bool = False
    keep_missing: bool = False


@dataclass(frozen=True)
class History:
    """What a radio has played, and what the listener made of it. Each has the oldest id first."""

    played: Sequence[int] = ()
    liked: Sequence[int] = ()
    skipped: Sequence[int] = ()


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
    stops: Sequence[int | None] = ()  # Where a path starts and stops: None if nothing could play.
    leaps: Sequence[tuple[int, int]] = ()  # The tracks between which it found no bridge.


def build(
    service: Service, seed_ids: Ids, request: Request, history: History | None = None
) -> Playlist:
    """A list from the seeds, with each track's distance to the nearest of them.

    With a `history`, the list continues a radio: see mixcore's `continue_radio`.
    """
    selection, rules = prepare(service, request)
    seeds = selection.rows_of(seed_ids, "the query")
    stops = [selection.rows_of(ids, "--to") for ids in request.stops]
    if not request.inbox:
        _close_inbox(selection, [seed_ids, *request.stops], request.only)
    selection.let_in(request.exempt)
    pool = selection.pool(likelihood=request.likelihood, needs_files=not request.keep_missing)
    weights = None
    if request.weights is not None:
        seeds, weights = _weighted(selection, request.weights)

    def make(rules: Rules) -> draft.Playlist:
        if history is not None:
            rows = {name: selection.known_rows(ids).tolist() for name, ids in vars(history).items()}
            return continue_radio(pool, seeds, rules, **rows)
        if stops:
            return path(pool, [seeds, *stops], rules, weights=weights)
        return mix(pool, seeds, rules, weights=weights, walk=request.walk)

    found = make(rules)
    if request.only is not None and not found.rows and Refusal.DURATION in found.refused.values():
        found = make(replace(rules, any_duration=True))  # The user has asked for just such music.
    if request.order:
        are_given = request.artist_gap is not None or request.album_gap is not None
        spacer = spread if are_given else spread_within_shape
        space = partial(spacer, artist_gap=rules.artist_gap, album_gap=rules.album_gap)
        found = _in_energy_order(service, pool, found, request.order, space)
    playlist = _by_ids(selection, pool, found, seeds)
    playlist.seeds = selection.tracks.ids[selection.tracks.rows_of(seed_ids)].tolist()
    return playlist


def sounds_like(service: Service, query: str, *, albums: bool, exclude: bool) -> dict[int, float]:
    """The similarity of each track or album that a list would take, whether its file is there."""
    selection, settings = Selection(service, albums=albums, exclude=exclude), service.settings
    seed_ids = service.matching(query)
    seeds = selection.rows_of(seed_ids, repr(query))
    _close_inbox(selection, [seed_ids], None)
    pool, count = selection.pool(), settings.sounds_like
    # Without a gap, an artist's many tracks would match nothing but each other.
    gap = 0 if plays_seeds(len(seeds), count) else settings.artist_gap
    rows = mix(pool, seeds, Rules(Length(count), gap, any_duration=albums)).rows
    found = similarity(distances_to_seeds(pool, rows, seeds)).round(7).tolist()
    return dict(zip(selection.ids[rows].tolist(), found, strict=True))


def prepare(service: Service, request: Request) -> tuple[Selection, Rules]:
    """The music that a request may play, and its rules."""
    selection, settings = Selection(service, albums=request.albums), service.settings
    if request.only is not None:
        selection.keep_only(request.only)
    unlike = None
    if request.unlike is not None:
        selection.bar(request.unlike)
        unlike = selection.rows_of(request.unlike, "--unlike")
    return selection, Rules(
        request.length,
        settings.artist_gap if request.artist_gap is None else request.artist_gap,
        settings.album_gap if request.album_gap is None else request.album_gap,
        tolerance=request.tolerance,
        ratio_s=request.ratio_s,
        unlike=unlike,
        avoid=list(selection.read(request.avoid).values()),
        variety=request.variety,
        any_duration=request.any_duration or request.albums,
        keep_missing=request.keep_missing,
    )


def weights_of(service: Service, ids: Ids, name: str) -> dict[int, float]:
    """The value of a field for those of the tracks where it is a number above 0."""
    store = service.store
    if name in Item.all_db_fields - Item.other_db_fields:
        stored = dict(store.read(ids, name))
    else:
        of_album = store.attribute(name, Album)  # A track inherits its album's attributes.
        stored = {id_: of_album.get(album) for id_, album in store.read(ids, "album_id")}
        stored |= store.attribute(name)
    numbers = {int(id_): _number(stored.get(id_)) for id_ in ids}
    weights = {id_: number for id_, number in numbers.items() if 0 < number < np.inf}
    if len(ids) and not weights:
        raise UserError(f"--weight {name}: no seed has a number above 0 in that field")
    if len(weights) < len(ids):
        skipped = plural(len(ids) - len(weights), "seed")
        service.reporter.warn(f"Skipping {skipped} without a {name} above 0.")
    return weights


def energies(service: Service, ids: Sequence[int]) -> dict[int, float]:
    """The energy of those of the tracks that have a model."""
    described = service.index.descriptions(ids).items()
    return {id_: float(energy(found[fields.MODEL].texture)) for id_, found in described}


def _number(stored: object) -> float:
    try:
        return float(str(stored))
    except ValueError:
        return 0.0


def _weighted(selection: Selection, weights: Mapping[int, float]) -> tuple[Ints, Floats]:
    ids = selection.tracks.ids[selection.tracks.rows_of(weights)].tolist()
    rows, owners = np.unique(selection.known_rows(ids), return_inverse=True)
    values = np.array([weights[id_] for id_ in ids])
    return rows, np.bincount(owners, values / values.max()).astype(float)


def _close_inbox(selection: Selection, named: list[Ids], only: Ids | None) -> None:
    """Bar flagged music, apart from what is named. A request that is mostly for it gets it all."""
    tracks = selection.tracks
    if not tracks.flagged.any():
        return
    flagged = tracks.ids[tracks.flagged]
    # The size of a large pool is enough to tell, which spares a server the search.
    groups = named if only is None or len(only) > 2 * len(flagged) else [*named, only]
    if all(2 * np.isin(ids, flagged).sum() <= len(ids) for ids in groups):
        selection.bar(np.setdiff1d(flagged, np.concatenate(named)))


def _in_energy_order(
    service: Service,
    pool: Pool,
    found: draft.Playlist,
    shape: Shape,
    space: Callable[[Tags], list[int]],
) -> draft.Playlist:
    known = energies(service, [track.id for row in found.tracks for track in row])
    of_rows = [np.mean([known[t.id] for t in row if t.id in known] or 0) for row in found.tracks]
    order = by_energy(np.array(of_rows), shape)
    rows = np.array(found.rows, dtype=int)
    order = order[space(pool.corpus.tags[rows[order]])]
    return replace(found, rows=rows[order].tolist(), tracks=[found.tracks[i] for i in order])


def _by_ids(selection: Selection, pool: Pool, found: draft.Playlist, seeds: Ints) -> Playlist:
    distances = distances_to_seeds(pool, found.rows, seeds).tolist() if found.rows else []
    opening = {row: tracks[0].id for row, tracks in zip(found.rows, found.tracks, strict=True)}
    return Playlist(
        [(t.id, away) for row, away in zip(found.tracks, distances, strict=True) for t in row],
        {int(selection.ids[row]): misfit for row, misfit in found.outliers.items()},
        list(found.refused.items()),
        count=len(found.rows),
        seconds=sum(track.seconds for row in found.tracks for track in row),
        is_short=found.is_short,
        misses_time=found.misses_time,
        is_far=found.is_far,
        stops=[None if row is None else opening[row] for row in found.stops],
        leaps=[(found.tracks[at][-1].id, found.tracks[at + 1][0].id) for at in found.leaps],
    )
