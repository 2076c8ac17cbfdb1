"""Filling MPD's queue over one connection: once, or whenever it runs low."""

import time
from collections.abc import Callable, Iterable

from beets.ui import UserError

from beetsplug.timbre.radio.folders import Folders
from beetsplug.timbre.radio.player import Entry, Player
from beetsplug.timbre.radio.queue import Change, Mark, Queue
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.radio import Radio

# MPD's queue holds 16,384 entries by default, so the radio cannot leave all of its own there.
_SPENT_KEPT = 500
# A client clears the queue, adds to it and plays in separate steps. This lets it finish.
_SETTLE_SECONDS = 1
_MAX_PROBED = 200
_FULL = "MPD's queue is full."


class Station:
    """`count` is how many tracks to keep ahead, or to queue once. `on_queued` gets their ids."""

    def __init__(
        self,
        service: Service,
        radio: Radio,
        count: int,
        on_queued: Callable[[list[int]], object],
        player: Player,
    ) -> None:
        self._service, self._radio, self._player = service, radio, player
        self._count, self._on_queued, self._warn = count, on_queued, service.reporter.warn
        self._queue = Queue(player.state(), [Mark(*mark) for mark in radio.marks], count)
        if not (self._queue.own and radio.follows):
            radio.follow(None)  # What it followed has nothing to do with this queue.
        self._ids: dict[str, int] = {}  # Of the queue's files that have a model.
        self._absent: set[int] = set()  # Tracks that MPD does not have.
        self._folders = Folders(service.store, [])

    def survey(self) -> None:
        """Find out what MPD has, and where."""
        self._folders = Folders.find(self._service.store, self._player)
        self._absent.clear()

    def queue_mix(self) -> int:
        """Put a mix after the current entry, and say how many tracks it has."""
        self.survey()
        self._look()
        queue, radio = self._queue, self._radio
        latest = self._latest()
        if radio.follows and not latest:
            raise UserError("MPD is playing nothing that beets has analysed, so give a query")
        radio.follow(latest[0] if radio.follows else None)
        files = self._choose(self._count, [*self._tracks(queue.upcoming), *latest])
        position = self._player.state().position
        added: list[int] = []
        for track, file in files.items():
            place = None if position is None else position + 1 + len(added)
            if (id_ := self._player.add(file, place)) is None:
                self._warn(_FULL)
                break
            if queue.state.is_random:
                self._player.prioritise(id_)
            added.append(track)
        radio.remember(added)
        radio.save()
        self._on_queued(added)
        return len(added)

    def tend(self) -> None:
        """React to what has happened, and top the queue up."""
        queue, radio = self._queue, self._radio
        try:
            self._listen()
            for entry in queue.spent[:-_SPENT_KEPT]:
                self._remove(entry)
            if len(queue.upcoming) < self._count:
                self._top_up()
            # Otherwise MPD would shuffle them among everything that it has played already.
            if queue.state.is_random and queue.unheard == queue.upcoming:
                for entry in queue.unheard:
                    if not entry.priority:
                        self._player.prioritise(entry.id)
        finally:
            radio.marks = queue.marks
            radio.save()

    def _look(self) -> Change:
        """Read the library first, so that no change in the queue is lost if that fails."""
        self._radio.refresh()
        state = self._player.state()
        ids = self._folders.ids(entry.file for entry in [*self._queue.onward[:1], *state.entries])
        modelled = self._radio.modelled(ids.values())
        self._ids = {file: id_ for file, id_ in ids.items() if id_ in modelled}
        return self._queue.update(state)

    def _listen(self) -> None:
        queue, radio = self._queue, self._radio
        before = queue.state
        change = self._look()
        states = before, queue.state
        radio.remember(self._tracks(one.current for one in states if one.activity != "stop"))
        for entry, liked in (change.skipped, False), (change.played_through, True):
            for track in self._tracks([entry]):
                radio.judge(track, liked=liked)
        if change.has_replaced:
            radio.follow(None)
        has_turned = radio.follows and self._follow()
        if (change.has_added or has_turned) and (withdrawn := queue.unheard):
            radio.forget(self._tracks(withdrawn))
            for entry in withdrawn:
                self._remove(entry)

    def _follow(self) -> bool:
        """Follow the last track that the listener has queued. Is that a change?"""
        queue, radio = self._queue, self._radio
        theirs = self._tracks(one for one in queue.state.entries if one not in queue.own)
        onward = self._tracks(one for one in queue.onward if one not in queue.own)
        leading = onward or ([] if radio.followed else self._latest())
        if not leading or leading[-1] in radio.followed:
            return False
        radio.follow(leading[-1], theirs)
        return True

    def _top_up(self) -> None:
        queue = self._queue
        if self._radio.follows and not self._radio.followed:
            self._warn("Waiting for you to queue music that beets has analysed.")
            return
        files = self._choose(self._count - len(queue.upcoming), self._tracks(queue.onward))
        if not files:
            self._warn("Nothing else fits, among the files that both beets and MPD can reach.")
            return
        if queue.state.activity == "stop":
            time.sleep(_SETTLE_SECONDS)
        # If the listener has changed the queue meanwhile, MPD's news of that brings another try.
        if self._player.state().entries != queue.state.entries:
            return
        added = [track for track, file in files.items() if self._append(file)]
        self._radio.remember(added)
        self._on_queued(added)

    def _append(self, file: str) -> bool:
        while (id_ := self._player.add(file)) is None:
            if not (spent := self._queue.spent):
                self._warn(_FULL)
                return False
            self._remove(spent[0])
        self._queue.append(Entry(id_, file))
        return True

    def _remove(self, entry: Entry) -> None:
        self._player.remove(entry.id)
        self._queue.remove(entry)

    def _choose(self, count: int, lead_in: list[int]) -> dict[int, str]:
        """The files of up to `count` tracks to come after these, by id."""
        chosen: dict[int, str] = {}
        earlier, spare = self._tracks(self._queue.state.entries), 0
        while self._folders.mounts and (wanted := count - len(chosen)) > 0:
            ids = self._radio.choose(wanted + spare, earlier, [*lead_in, *chosen], self._absent)
            if not ids:
                break
            files = self._files(ids)
            if files.keys() >= set(ids[:wanted]):
                chosen |= {id_: files[id_] for id_ in ids[:wanted]}
            else:  # Just leaving them out would break the gaps. Looking further saves rounds.
                spare = min(2 * spare + 1, _MAX_PROBED)
        return chosen

    def _files(self, ids: list[int]) -> dict[int, str]:
        """MPD's name for those of the tracks that it has. The others are noted as absent."""
        names = self._folders.files(ids).items()
        files = {
            id_: file for id_, own in names if (file := next(filter(self._player.has, own), ""))
        }
        if absent := set(ids) - files.keys():
            self._warn("Passing over tracks that MPD does not have; `mpc update` may add them.")
            self._absent |= absent
        return files

    def _latest(self) -> list[int]:
        """The current track or the last one before it that has a model, if there is one."""
        entries, position = self._queue.state.entries, self._queue.state.position
        return self._tracks(entries if position is None else entries[: position + 1])[-1:]

    def _tracks(self, entries: Iterable[Entry | None]) -> list[int]:
        return [self._ids[one.file] for one in entries if one and one.file in self._ids]
