"""What stands outside the user's genres: stored scores, fresh verdicts, and their reasons."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from beets.library import Album, Item
from beets.ui import UserError
from beets.util import displayable_path

from beetsplug.timbre import fields
from beetsplug.timbre.index import NoMusicError
from beetsplug.timbre.index.tracks import Tracks
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.judge import Arrivals, Judge, Method
from beetsplug.timbre.store.database import Change, Kind
from mixcore.arrays import Ints
from mixcore.errors import TooFewTracksError
from mixcore.genres import agreed_genre, commonest
from mixcore.novelty.traits import describe
from mixcore.novelty.verdicts import Verdicts, closest, outside, two_decimals
from mixcore.sampling import SAMPLE_SIZE
from mixcore.search import NO_TRACK

_NEIGHBORS_NAMED = 2
_STALE_BY = 0.2  # A stored novelty this far from today's no longer agrees with its reason.


@dataclass(frozen=True)
class Request:
    """`everything` also takes what is not past the threshold."""

    kind: Kind = Item
    method: Method = field(default_factory=Method)
    everything: bool = False
    limit: int | None = None


@dataclass(slots=True)
class Finding:
    """The verdict on a track or an album. Without a model, it has no score and no reason."""

    id: int
    novelty: float | None = None
    score: float | None = None
    outside: bool = False
    album_outside: bool = False  # Today, whatever is stored.
    difference: str = ""  # How it sounds beside the library, in words.
    neighbors: list[list[int]] = field(default_factory=list)  # Ids, a row for each track.
    close: set[int] = field(default_factory=set)  # Those of them that are near enough to name.
    flagged: bool = False
    genre: str | None = None  # The nearest.
    fits: str | None = None  # The one that the music would be given.
    nearest: Sequence[tuple[int, str]] = ()  # The id and name of the closest known tracks.

    @property
    def stands_out(self) -> bool:
        """A track in the inbox shares the verdict of its album."""
        return self.outside or (self.flagged and self.album_outside)

    @property
    def reason(self) -> str:
        if self.score is None:
            return "not analysed"
        close = [f"close to {name}" for id_, name in self.nearest[:1] if id_ in self.close]
        if self.stands_out:
            return "; ".join([self.difference or "an unfamiliar style", *close])
        fit = [f"fits {self.fits}"] if self.fits else []
        return "; ".join(fit + close) or self.difference or "nothing stands out"


def stored(service: Service, ids: list[int], request: Request) -> list[Finding]:
    """The findings, ranked by stored novelty. Their scores and reasons are those of today."""
    novelties = service.store.novelties(request.kind)
    known = sorted((novelties[id_] for id_ in ids if id_ in novelties), reverse=True)
    if request.limit is not None and request.limit < len(known):  # The rest need no judging.
        ids = [id_ for id_ in ids if novelties.get(id_, 1) >= known[request.limit]]
    try:
        today = _judge_library(service, ids, request, required=request.everything)
    except TooFewTracksError:
        if request.everything:
            raise
        today = {}
    findings, fresh = [], {id_: finding.novelty for id_, finding in today.items()}
    for id_ in today if request.everything else ids:
        finding = today.get(id_) or Finding(id_)
        if id_ in novelties:
            past = bool(outside(novelties[id_], service.settings.false_alarms))  # type: ignore[arg-type]
            finding.novelty, finding.outside = novelties[id_], past
        findings.append(finding)
    ranked = _ranked(service, findings, request)
    pairs = ((one.novelty, fresh[one.id]) for one in ranked if one.id in fresh)
    if stale := sum(abs((then or 0) - (now or 0)) > _STALE_BY for then, now in pairs):
        service.reporter.warn(
            f"The stored novelty of {plural(stale, noun(request.kind))} is far from today's;"
            " `beet novel --rescan` refreshes it."
        )
    return ranked


def fitting(service: Service, ids: list[int], kind: Kind) -> list[int]:
    """Those of the tracks or albums whose album is not past the threshold today."""
    findings = _judge_library(service, ids, Request(kind), required=False)
    return [id_ for id_, finding in findings.items() if not finding.album_outside]


def afresh(service: Service, ids: list[int], request: Request) -> list[Finding]:
    """The findings on these tracks or albums that are past the threshold now."""
    findings = _judge_library(service, ids, request, required=True).values()
    return _ranked(service, _past_threshold(service, findings, request), request)


def of_arrivals(
    service: Service, judge: Judge, arrivals: Arrivals, request: Request
) -> list[Finding]:
    """The same for music from outside. An id is the position of a track, or an album's first."""
    _, firsts, albums = np.unique(arrivals.tags.album, return_index=True, return_inverse=True)
    ids = firsts[albums] if request.kind is Album else np.arange(len(albums))
    findings = _findings(judge.of_arrivals(arrivals), ids, request.kind).values()
    return _ranked(service, _past_threshold(service, findings, request), request, in_library=False)


def of_release(service: Service, judge: Judge, arrivals: Arrivals) -> tuple[Finding, list[float]]:
    """The finding on one arriving album or singleton, and the novelty of each of its tracks."""
    verdicts = judge.of_arrivals(arrivals)
    [finding] = _findings(verdicts, arrivals.tags.album, Album).values()
    _explain(service, [finding])
    return finding, two_decimals(verdicts.novelty).tolist()


def choose_judge(service: Service, *arguments: Any, **options: Any) -> Judge:
    """`Judge.choose`, with a warning if its threshold is rough."""
    judge = Judge.choose(service, *arguments, **options)
    if doubt := judge.doubt():
        service.reporter.warn(f"The threshold is rough: {doubt}.")
    return judge


def rescan(service: Service, ids: list[int] | None, kind: Kind) -> int:
    """Refresh the stored novelty of these, or of all, and of their albums. Counts the tracks."""
    # The user asks for today's scores, so fit anew unless a sample would hide the change anyway.
    judge = choose_judge(service, exact_up_to=SAMPLE_SIZE)
    rows = np.arange(len(judge.tracks)) if ids is None else _album_rows(judge.tracks, ids, kind)
    if not len(rows):
        raise UserError("nothing that has been analysed matches the query")
    _store_scores(service, judge, rows)
    return len(rows)


def score_if_possible(service: Service, ids: list[int]) -> None:
    """Store the novelty of these tracks and their albums, if there is enough to compare with."""
    with suppress(TooFewTracksError, NoMusicError):
        judge = Judge.choose(service)
        if len(rows := _album_rows(judge.tracks, ids, Item)):
            _store_scores(service, judge, rows)


def novelties(service: Service, ids: Iterable[int]) -> dict[int, float]:
    """The stored novelties by track id, and today's for those of these tracks that have none."""
    known = service.store.novelties()
    with suppress(TooFewTracksError):
        if unscored := [id_ for id_ in ids if id_ not in known]:
            judge = Judge.choose(service)
            rows = _album_rows(judge.tracks, unscored, Item)
            today = two_decimals(judge.of_tracks(rows).novelty).tolist()
            return dict(zip(judge.tracks.ids[rows].tolist(), today, strict=True)) | known
    return known


def _findings(verdicts: Verdicts, ids: Ints, kind: Kind) -> dict[int, Finding]:
    """A finding for each distinct id, given the id of each track or of its album."""
    own = verdicts.novelty, verdicts.score, verdicts.outside, verdicts.difference
    shared = verdicts.album_novelty, verdicts.album_score, verdicts.album_outside
    novelty, score, past, difference = (
        (*shared, verdicts.album_difference) if kind is Album else own
    )
    # A track that is flagged for its album's sake may not differ in anything itself.
    difference = np.where(verdicts.album_outside & ~past, verdicts.album_difference, difference)
    near = verdicts.neighbors, np.where(verdicts.close, verdicts.neighbors, NO_TRACK)
    columns = ids, two_decimals(novelty), score, past, verdicts.album_outside, difference, *near
    findings: dict[int, Finding] = {}
    for id_, *values, code, neighbors, close in zip(*map(np.ndarray.tolist, columns), strict=True):
        if id_ not in findings:
            findings[id_] = Finding(id_, *values, describe(code))  # type: ignore[call-arg]
        findings[id_].neighbors.append(neighbors)
        findings[id_].close.update(close)
    return findings


def _explain(service: Service, findings: Sequence[Finding], k: int = Method.k) -> None:
    """Fill in the genres and the nearest tracks. An album's tracks vote."""
    ids = {id_ for finding in findings for row in finding.neighbors for id_ in row}
    known = list(service.store.read(ids, "artist", "title", "genres", "path"))
    names = {track.id: _name(track) for track in known}
    genres_of = {track.id: tuple(track.genres) for track in known}
    agreed, winner = cache(agreed_genre), cache(commonest)  # The same few cases come again.
    for finding in findings:
        rows = [[id_ for id_ in row if id_ in names] for row in finding.neighbors]
        genres = [tuple(map(genres_of.__getitem__, row)) for row in rows]
        finding.genre = winner(tuple(filter(None, map(agreed, genres))))
        if not finding.stands_out:
            finding.fits = winner(tuple(agreed(row, k=k) for row in genres))
        finding.nearest = [(id_, names[id_]) for id_ in closest(rows)[:_NEIGHBORS_NAMED]]


def noun(kind: Kind) -> str:
    return "album" if kind is Album else "track"


def _name(track: Any) -> str:
    if not track.title:
        return "/".join(Path(displayable_path(track.path)).parts[-2:])
    return f"{track.artist} - {track.title}" if track.artist else track.title


def _owners(tracks: Tracks, kind: Kind) -> Ints:
    """The id of each track, or of its album."""
    return tracks.tags.album if kind is Album else tracks.ids


def _album_rows(tracks: Tracks, ids: list[int], kind: Kind) -> Ints:
    return tracks.whole_albums(np.isin(_owners(tracks, kind), ids))


def _judge_library(
    service: Service, ids: list[int], request: Request, *, required: bool
) -> dict[int, Finding]:
    kind, tracks = request.kind, service.index.tracks()
    judge = choose_judge(service, request.method, tracks.ids[_album_rows(tracks, ids, kind)])
    rows = _album_rows(judge.tracks, ids, kind)
    found = _findings(judge.of_tracks(rows), _owners(judge.tracks, kind)[rows], kind)
    findings = {id_: found[id_] for id_ in ids if id_ in found}
    if required:
        service.check_modelled(len(findings), len(ids), "the query", noun(kind))
    return findings


def _past_threshold(service: Service, found: Iterable[Finding], request: Request) -> list[Finding]:
    findings = list(found)
    past = [finding for finding in findings if finding.outside]
    hint = "" if request.everything or len(past) == len(findings) else "; --all lists the rest"
    total = plural(len(findings), noun(request.kind))
    service.reporter.warn(f"Past the threshold: {len(past):,} of {total}{hint}.")
    return findings if request.everything else past


def _ranked(
    service: Service, findings: list[Finding], request: Request, *, in_library: bool = True
) -> list[Finding]:
    """The most novel first, within the limit, and with their reasons."""
    findings.sort(key=lambda one: (one.novelty is None, -(one.novelty or 0), -(one.score or 0)))
    del findings[request.limit or len(findings) :]
    flags = service.store.flags(request.kind) if in_library else {}
    for finding in findings:
        finding.flagged = flags.get(finding.id, False)
    _explain(service, findings, request.method.k)
    return findings


def _store_scores(service: Service, judge: Judge, rows: Ints) -> None:
    """Score whole albums, and store the novelties that differ. Flags stay."""
    verdicts = judge.of_tracks(rows)
    changes: dict[Kind, list[Change]] = {}
    for kind, novelty in (Item, verdicts.novelty), (Album, verdicts.album_novelty):
        old, key = service.store.novelties(kind), fields.NOVELTY_OF[kind]
        ids = _owners(judge.tracks, kind)[rows].tolist()
        pairs = zip(ids, two_decimals(novelty).tolist(), strict=True)
        changes[kind] = [(id_, key, new) for id_, new in pairs if id_ and old.get(id_) != new]
    service.store.write(changes)
