"""Analysis that runs ahead of the import, but never far behind its reader.

An interrupted import leaves the tasks that wait in a stage in the database, with their files not
yet in place. So the waiting is done early, before beets has added anything.
"""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakKeyDictionary

from beets import util
from beets.library import Item

from beetsplug.timbre.service import Service
from beetsplug.timbre.service.analysis import find_weights
from beetsplug.timbre.service.stored import Stored, file_state, read_stored
from beetsplug.timbre.workers import Workers
from mixcore.errors import WeightsError
from mixcore.worker import Job, Outcome

_JOBS_PER_WORKER = 2
_POLL_SECONDS = 0.1

T = TypeVar("T")


@dataclass(frozen=True)
class Analysis:
    path: bytes
    file: str | None  # Its state before it was read.
    earlier: Stored | None  # What the library had at this path, if this is a re-import.
    outcome: Future[Outcome]


class Backlog:
    def __init__(self, service: Service) -> None:
        self._store, self._settings = service.store, service.settings
        self._workers = Workers(service.settings)
        try:
            self._weights = find_weights(service)
        except WeightsError as error:
            self._weights = None
            service.reporter.warn(f"timbre: {error}; the import goes on without the network")
        # Items outlive their task when it is split, regrouped or merged.
        self._analyses: WeakKeyDictionary[Item, Analysis] = WeakKeyDictionary()
        self._recent: deque[Future[Outcome]] = deque()

    def submit(self, items: Sequence[Item]) -> list[Analysis]:
        """Each item's analysis, started now if it is new or a plugin has swapped its file."""
        new = [item for item in items if not self._has(item)]
        # Once an item has an id, the track at its path is that item itself.
        ids = self._store.ids_at(item.path for item in new if not item.id)
        in_library = {track.path: track for track in read_stored(self._store, ids)}
        for item in new:
            earlier, file = in_library.get(item.path), file_state(item.path)
            known = (earlier or Stored.of_item(item)).results
            job = Job(util.syspath(item.path), self._settings.seconds, self._weights, known)
            self._analyses[item] = Analysis(item.path, file, earlier, self._workers.submit(job))
            self._recent.append(self._analyses[item].outcome)
        return [self._analyses[item] for item in items]

    def _has(self, item: Item) -> bool:
        return item in self._analyses and self._analyses[item].path == item.path

    def catch_up(self) -> None:
        """Wait for all but the last few jobs, which keep the workers busy meanwhile."""
        with suppress(IndexError):  # The prompt's thread also creates tasks.
            while len(self._recent) > _JOBS_PER_WORKER * self._settings.workers:
                wait_for(self._recent.popleft())

    def outcomes(self, items: Sequence[Item]) -> dict[Item, Outcome]:
        """Waits for them. Some are missing if the import is stopping."""
        outcomes = zip(items, (wait_for(one.outcome) for one in self.submit(items)), strict=True)
        return {item: outcome for item, outcome in outcomes if outcome}

    def finished(self, item: Item) -> Outcome | None:
        """The outcome for the item, wherever its file has gone since."""
        analysis = self._analyses.get(item)
        return analysis.outcome.result() if analysis and analysis.outcome.done() else None

    def close(self) -> None:
        self._workers.close()


def is_stopping() -> bool:
    """Has beets told this thread to end, after Ctrl-C, an abort or an error?"""
    return getattr(threading.current_thread(), "abort_flag", False)


def wait_for(future: Future[T]) -> T | None:
    """The result, or None if the import stops first: beets joins its threads before it ends."""
    while not future.done():
        if is_stopping():
            return None
        wait([future], _POLL_SECONDS)
    return future.result()
