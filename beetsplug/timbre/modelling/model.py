"""Bring tracks' models up to date, saving as the work goes on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from time import monotonic

from beets import ui, util
from beets.library import Item, Library

from beetsplug.timbre import selection, verdicts
from beetsplug.timbre.console import note, plural, progress
from beetsplug.timbre.file_tags import keep_in_tags
from beetsplug.timbre.modelling.status import UNTOUCHED
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.storage import Statement, attribute_statements, commit
from beetsplug.timbre.tracks import State, Track, file_state, tracks_by_id, warn_of_failure
from beetsplug.timbre.workers import Pool
from mixcore.worker import Failed, Job, Origin, Outcome

_SAVE_EVERY_SECONDS = 0.5
_JOBS_PER_WORKER = 16  # Enough to keep the workers busy through a slow commit.
_FAILED = "failed"
_WORDS = {
    Origin.ANALYSIS: "analysed",
    Origin.TAG: "read from tags",
    Origin.KNOWN: UNTOUCHED[State.CURRENT],
}

Result = tuple[Track, str | None, Outcome]  # With the state of the file before it was read.


def model_tracks(
    lib: Library, ids: Sequence[int], settings: Settings, *, force: bool, pretend: bool
) -> None:
    """Model and score those of the tracks that need it. Raises UserError if all of them fail."""
    due, unscored = [], set()
    skipped: Counter[str] = Counter()
    for track in tracks_by_id(lib, ids):
        state = track.state()
        lacks_tag = settings.write and state is State.CURRENT and not track.in_tags
        if force or lacks_tag or state not in UNTOUCHED:
            due.append(track.id)
        else:
            skipped[UNTOUCHED[state]] += 1
        if track.model and not track.novelty and not track.error:
            unscored.add(track.id)

    if pretend:
        for item in selection.load(lib, due, Item):
            ui.print_(format(item))
        note(f"{plural(len(due), 'track')} would be analysed or checked")
        return

    done = Counter({_WORDS[Origin.ANALYSIS]: 0, _FAILED: 0})
    failed_as_before = 0
    try:
        with Pool(settings) as pool, progress(None, "Analysing", total=len(due)) as bar:
            for results in _batches(pool, tracks_by_id(lib, due), settings, force):
                _save(lib, results, settings)
                bar.update(len(results))
                for track, _, outcome in results:
                    if isinstance(outcome, Failed):
                        done[_FAILED] += 1
                        failed_as_before += outcome.reason == track.error
                    else:
                        done[_WORDS[outcome.origin]] += 1
                        if outcome.text != track.text or not track.novelty:
                            unscored.add(track.id)
    except (KeyboardInterrupt, ui.UserError):
        note(f"Stopped after {done.total():,} of {len(due):,}; run `beet timbre` to go on.")
        raise
    done.update(skipped)
    counts = ", ".join(f"{count:,} {what}" for what, count in done.items())
    note(f"{plural(done.total(), 'track')}: {counts}")

    if unscored:
        verdicts.score_tracks(lib, sorted(unscored), settings)
        verdicts.refresh(lib)
    # A file that is still missing must not fail every nightly run on a healthy library.
    is_routine = failed_as_before == len(due) and UNTOUCHED[State.CURRENT] in skipped
    if due and done[_FAILED] == len(due) and not is_routine:
        raise ui.UserError("no track could be analysed")


def _batches(
    pool: Pool, tracks: Iterator[Track], settings: Settings, force: bool
) -> Iterator[list[Result]]:
    """The results as they come, a short while's worth at a time."""
    running: dict[Future[Outcome], tuple[Track, str | None]] = {}
    results: list[Result] = []
    saved = monotonic()
    while True:
        for track in islice(tracks, settings.threads * _JOBS_PER_WORKER - len(running)):
            file = file_state(track.path)
            job = Job(util.syspath(track.path), settings.seconds, track.model, force)
            running[pool.submit(job)] = track, file
        for future in wait(running, _SAVE_EVERY_SECONDS, FIRST_COMPLETED).done if running else ():
            results.append((*running.pop(future), future.result()))
        if results and (not running or monotonic() - saved >= _SAVE_EVERY_SECONDS):
            yield results
            results, saved = [], monotonic()
        elif not running:
            return


def _save(lib: Library, results: Iterable[Result], settings: Settings) -> None:
    changes = []
    after_tagging: list[Statement] = []
    for track, file, outcome in results:
        changes += track.changes(outcome, file)
        if isinstance(outcome, Failed):
            warn_of_failure(track.path, outcome)
        elif settings.write:
            after_tagging += keep_in_tags(track.id, track.path, outcome.text)
    commit(lib, [*attribute_statements("item", changes), *after_tagging])
