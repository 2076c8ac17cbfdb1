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
from beetsplug.timbre.service.records import Record, State, file_state, make_stamp, read_records
from beetsplug.timbre.store.database import Change, Kind
from beetsplug.timbre.workers import Workers
from mixcore.errors import TagError
from mixcore.file_tags import write_tags
from mixcore.worker import Failed, Job, Origin, Outcome

_SAVE_EVERY_SECONDS = 0.5
_JOBS_PER_WORKER = 16  # Enough to keep the workers busy through a slow commit.
_SETTLED = State.CURRENT, State.AWAY, State.FAILED


@dataclass
class Survey:
    """Which tracks need work, and as it is done, how it went. Making one opens no file."""

    force: bool
    due: list[int] = field(default_factory=list)
    skipped: Counter[State] = field(default_factory=Counter)
    unscored: set[int] = field(default_factory=set)
    modelled: Counter[Origin] = field(default_factory=Counter)
    failed: int = 0
    failed_as_before: int = 0


def survey(service: Service, ids: Sequence[int], *, force: bool) -> Survey:
    found = Survey(force)
    for record in read_records(service.store, ids):
        state = record.state()
        lacks_tag = service.settings.write and state is State.CURRENT and not record.in_tags
        if force or lacks_tag or state not in _SETTLED:
            found.due.append(record.id)
        else:
            found.skipped[state] += 1
        if record.model and not record.novelty and not record.error:
            found.unscored.add(record.id)
    return found


def analyse(service: Service, work: Survey) -> None:
    """Model the tracks that are due, saving as the work goes on, and count them in `work`."""
    records, settings = read_records(service.store, work.due), service.settings
    running: dict[Future[Outcome], tuple[Record, str | None]] = {}
    with (
        Workers(settings) as workers,
        service.reporter.counter("Analysing", len(work.due)) as count,
    ):
        unsaved, saved_at = [], monotonic()
        while True:
            for record in islice(records, settings.workers * _JOBS_PER_WORKER - len(running)):
                file = file_state(record.path)
                job = Job(util.syspath(record.path), settings.seconds, record.model, work.force)
                running[workers.submit(job)] = record, file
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
    service: Service, results: Sequence[tuple[Record, str | None, Outcome]], work: Survey
) -> None:
    changes = []
    # Another process may have given a track's id to other music meanwhile.
    paths = service.store.locations(record.id for record, _, _ in results)
    for record, file, outcome in (one for one in results if paths.get(one[0].id) == one[0].path):
        changes += record.changes(outcome, file)
        if isinstance(outcome, Failed):
            service.reporter.warn(failure_message(record.path, outcome))
        elif service.settings.write and file == file_state(record.path):
            changes += keep_in_tags(service, record, outcome.text)
    service.store.write({Item: changes})
    for record, _, outcome in results:
        if isinstance(outcome, Failed):
            work.failed += 1
            work.failed_as_before += outcome.reason == record.error
        else:
            work.modelled[outcome.origin] += 1
            if outcome.text != record.text or not record.novelty:
                work.unscored.add(record.id)


def failure_message(path: bytes, failure: Failed) -> str:
    return f"timbre: cannot analyse {util.displayable_path(path)}: {failure.reason}"


def keep_in_tags(service: Service, record: Record, model: str) -> list[Change]:
    """Write the model to the file, or warn. This is the one place that changes a music file."""
    try:
        write_tags(util.syspath(record.path), {fields.MODEL: model})
    except TagError as error:
        name = util.displayable_path(record.path)
        service.reporter.warn(f"timbre: cannot write the model to {name}: {error}")
        return []
    return [(record.id, fields.STAMP, make_stamp(file_state(record.path), model, in_tags=True))]


def status(
    service: Service, ids: Sequence[int]
) -> tuple[Counter[State], list[tuple[Record, bool]]]:
    """How many tracks are in each state; and the failures, each with whether it is tried again."""
    states: Counter[State] = Counter()
    failures = []
    for record in read_records(service.store, ids):
        state = record.state()
        states[State.FAILED if record.error else state] += 1
        if record.error:
            failures.append((record, state is not State.FAILED))
    return states, failures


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
