"""Bringing tracks' models up to date, counting them, and forgetting them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from itertools import islice
from time import monotonic

from beets import util
from beets.library import Album, Item

from beetsplug.timbre import fields
from beetsplug.timbre.service import Service, novelty
from beetsplug.timbre.service.stored import State, Stored, file_state, make_stamp, read_stored
from beetsplug.timbre.store.database import Change, Kind
from beetsplug.timbre.workers import Workers
from mixcore.errors import TagError
from mixcore.file_tags import write_tags
from mixcore.network import files as network_files
from mixcore.results import MEASURED, Results
from mixcore.worker import Failed, Job, Origin, Outcome

_SAVE_EVERY_SECONDS = 0.5
_JOBS_PER_WORKER = 16  # Enough to keep the workers busy through a slow commit.
_SETTLED = State.CURRENT, State.AWAY, State.FAILED


@dataclass
class Survey:
    """Which tracks need work, and as it is done, how it went. Making one opens no file."""

    force: bool
    weights: str | None
    due: list[int] = field(default_factory=list)
    skipped: Counter[State] = field(default_factory=Counter)
    unscored: set[int] = field(default_factory=set)
    modelled: Counter[Origin] = field(default_factory=Counter)
    failed: int = 0
    failed_as_before: int = 0


def find_weights(service: Service) -> str | None:
    """Where the network's weights are, or None if it is off. Raises WeightsError."""
    pretrained = service.settings.pretrained
    if not (source := network_files.downloaded() if pretrained is None else pretrained):
        return None
    network_files.read_weights(str(source))
    return str(source)


def survey(service: Service, ids: Sequence[int], *, force: bool) -> Survey:
    found = Survey(force, find_weights(service))
    for track in read_stored(service.store, ids):
        state = track.state()
        lacks_tags = service.settings.write and not track.in_tags
        lacks_any = lacks_tags or not track.is_complete(with_network=bool(found.weights))
        if force or state not in _SETTLED or (state is State.CURRENT and lacks_any):
            found.due.append(track.id)
        else:
            found.skipped[state] += 1
        if track.has_model and not track.novelty and not track.error:
            found.unscored.add(track.id)
    return found


def analyse(service: Service, work: Survey) -> None:
    """Model the tracks that are due, saving as the work goes on, and count them in `work`."""
    tracks, settings = read_stored(service.store, work.due), service.settings
    running: dict[Future[Outcome], tuple[Stored, str | None]] = {}
    with (
        Workers(settings) as workers,
        service.reporter.counter("Analysing", len(work.due)) as count,
    ):
        unsaved, saved_at = [], monotonic()
        while True:
            for track in islice(tracks, settings.workers * _JOBS_PER_WORKER - len(running)):
                file = file_state(track.path)
                job = Job(
                    util.syspath(track.path),
                    settings.seconds,
                    work.weights,
                    track.results,
                    work.force,
                )
                running[workers.submit(job)] = track, file
            finished = wait(running, _SAVE_EVERY_SECONDS, FIRST_COMPLETED).done
            unsaved += [(*running.pop(future), future.result()) for future in finished]
            is_done = not running and not finished
            if is_done or monotonic() - saved_at >= _SAVE_EVERY_SECONDS:
                _save(service, unsaved, work)
                count(len(unsaved))
                unsaved, saved_at = [], monotonic()
            if is_done:
                return


def score(service: Service, work: Survey) -> None:
    """Store the novelty of the tracks that lack one, and bring the index up to date."""
    if work.unscored:
        novelty.score_if_possible(service, sorted(work.unscored))
        service.refresh()


def _save(
    service: Service, results: Sequence[tuple[Stored, str | None, Outcome]], work: Survey
) -> None:
    changes = []
    # Another process may have given a track's id to other music meanwhile.
    paths = service.store.locations(track.id for track, _, _ in results)
    for track, file, outcome in (one for one in results if paths.get(one[0].id) == one[0].path):
        changes += track.changes(outcome, file)
        if isinstance(outcome, Failed):
            service.reporter.warn(failure_message(track.path, outcome))
        elif service.settings.write and file == file_state(track.path):
            changes += keep_in_tags(service, track.id, track.path, outcome.results)
    service.store.write({Item: changes})
    for track, _, outcome in results:
        if isinstance(outcome, Failed):
            work.failed += 1
            work.failed_as_before += outcome.reason == track.error
        else:
            work.modelled[outcome.origin] += 1
            if track.changes_sound(outcome.results) or not track.novelty:
                work.unscored.add(track.id)


def failure_message(path: bytes, failure: Failed) -> str:
    return f"timbre: cannot analyse {util.displayable_path(path)}: {failure.reason}"


def keep_in_tags(service: Service, id_: int, path: bytes, results: Results) -> list[Change]:
    """Write the results to the file, or warn. This is the one place that changes a music file."""
    try:
        write_tags(util.syspath(path), {name: results.get(name) for name in MEASURED})
    except TagError as error:
        name = util.displayable_path(path)
        service.reporter.warn(f"timbre: cannot write the model to {name}: {error}")
        return []
    return [(id_, fields.STAMP, make_stamp(file_state(path), results, in_tags=True))]


@dataclass
class Status:
    states: Counter[State] = field(default_factory=Counter)
    incomplete: int = 0  # Tracks with a model that lack the tempo, the energy or the signature.
    embedded: int = 0
    failures: list[tuple[Stored, bool]] = field(default_factory=list)  # And: is it tried again?


def status(service: Service, ids: Sequence[int]) -> Status:
    """Counts the tracks. No file is opened."""
    found = Status()
    for track in read_stored(service.store, ids):
        state = track.state()
        found.states[State.FAILED if track.error else state] += 1
        if track.error:
            found.failures.append((track, state is not State.FAILED))
        elif track.has_model:
            found.incomplete += not track.is_complete(with_network=False)
            found.embedded += bool(track.results[fields.EMBEDDING])
    return found


def with_our_fields(service: Service, ids: Sequence[int]) -> dict[Kind, list[int]]:
    """Those of the tracks, and of the albums with no other tracks, that have any of our fields."""
    store, chosen = service.store, set(ids)
    tracks_of = store.album_tracks({row.album_id or 0 for row in store.read(ids, "album_id")})
    albums = [album for album, tracks in tracks_of.items() if chosen.issuperset(tracks)]
    candidates: dict[Kind, Iterable[int]] = {Item: ids, Album: albums}
    return {
        kind: [id_ for id_, *texts in store.read(among, *fields.ALL, kind=kind) if any(texts)]
        for kind, among in candidates.items()
    }


def forget(service: Service, owners: dict[Kind, list[int]]) -> None:
    # beets copies an album's attributes to its tracks, so every field goes from both.
    service.store.write(
        {kind: [(id_, key, None) for id_ in owners[kind] for key in fields.ALL] for kind in owners}
    )
