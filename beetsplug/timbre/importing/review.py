"""Whether an import may flag, its verdicts, and the flags that replaced music hands on."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any
from weakref import WeakKeyDictionary

from beets.importer import ImportSession, ImportTask
from beets.library import Album, Item

from beetsplug.timbre import fields
from beetsplug.timbre.importing.backlog import wait_for
from beetsplug.timbre.service import Service, novelty
from beetsplug.timbre.service.judge import Arrivals, Judge, trusted_judge
from beetsplug.timbre.service.novelty import Finding
from beetsplug.timbre.store.database import Change, Kind
from beetsplug.timbre.store.matching import parse
from mixcore.worker import Modelled, Outcome

_REPLACING = {"REMOVE", "UPGRADE"}  # By name, because older versions of beets cannot upgrade.
_PLACING = "copy", "move", "link", "hardlink", "reflink"

Verdict = tuple[Finding, dict[Item, float]]  # On the whole task, and each track's novelty.


class Review:
    def __init__(self, session: ImportSession, service: Service) -> None:
        self._session, self._service = session, service
        self._taking: Future[Judge | str] | None = None
        self._judge: Judge | str = "the library could not be read"  # Or why there is none.
        self._given: WeakKeyDictionary[ImportTask, Verdict] = WeakKeyDictionary()
        self._judging = threading.Lock()
        self._new_tracks = 0
        self.flagged: list[tuple[ImportTask, Finding]] = []
        self.unjudged_because: str | None = None
        self.to_rescore: list[int] = []

    def take_reference(self) -> None:
        """Remember the library as it stands, before the first task is added to it."""
        only_reimports = self._session.query is not None
        if self._taking is None and not only_reimports and not self._is_resumed():
            self._taking = Future()
            # In a thread that Ctrl-C need not wait for.
            threading.Thread(target=self._take, args=[self._taking], daemon=True).start()
            self._judge = wait_for(self._taking) or self._judge

    def _take(self, future: Future[Judge | str]) -> None:
        try:
            future.set_result(trusted_judge(self._service))
        except BaseException as error:
            future.set_exception(error)

    def _is_resumed(self) -> bool:
        return any(map(self._session.is_resuming, self._session.paths))

    def doubt(self) -> str | None:
        """Why a verdict given now could not be trusted."""
        if self._is_resumed():
            return "this import resumes an interrupted one"
        if isinstance(self._judge, str):
            return self._judge
        if self._new_tracks > len(self._judge.reference):
            return "this import has outgrown the library that it is compared with"
        return None

    def verdict(self, task: ImportTask, outcomes: dict[Item, Outcome]) -> Verdict | None:
        """The verdict on the task's modelled tracks. What the prompt has shown still holds."""
        modelled = {item: one for item, one in outcomes.items() if isinstance(one, Modelled)}
        if not modelled or isinstance(self._judge, str) or self.doubt():
            return None
        with self._judging:
            if task not in self._given or self._given[task][1].keys() != modelled.keys():
                arrivals = Arrivals.of({item: one.description for item, one in modelled.items()})
                finding, novelties = novelty.of_release(self._service, self._judge, arrivals)
                self._given[task] = finding, dict(zip(modelled, novelties, strict=True))
            return self._given[task]

    def changes(self, task: ImportTask, outcomes: dict[Item, Outcome]) -> dict[Kind, list[Change]]:
        """The scores and flags of a task that has been added to the database."""
        items, replaced = task.imported_items(), self._replaced_by(task)
        flag = max(_own_values([*replaced, *items], fields.NOVEL), default=None)
        # A re-import copies the album's fields to its tracks, where they would go stale.
        of_items: list[Change] = [
            (i["id"], key, None) for i in items for key in fields.ALBUM_FIELDS
        ]
        of_album: dict[str, float | None] = {}
        self._new_tracks += 0 if replaced else len(items)
        if _own_values(replaced, fields.NOVELTY):
            self.to_rescore += [item["id"] for item in outcomes]
        elif not replaced and (verdict := self.verdict(task, outcomes)):
            finding, novelties = verdict
            of_items += [(item["id"], fields.NOVELTY, novelties[item]) for item in novelties]
            of_album[fields.ALBUM_NOVELTY] = finding.novelty
            if finding.outside and flag is None and not self._are_excluded(items, outcomes):
                flag = True
                self.flagged.append((task, finding))
        elif not replaced:
            self.unjudged_because = self.doubt()

        unflagged = [item for item in items if not _own_values([item], fields.NOVEL)]
        of_items += [(item["id"], fields.NOVEL, flag) for item in unflagged if flag is not None]
        if not task.is_album:
            return {Item: of_items}
        if flag is not None and fields.ALBUM_NOVEL not in task.album:
            of_album[fields.ALBUM_NOVEL] = flag
        return {Item: of_items, Album: [(task.album["id"], *pair) for pair in of_album.items()]}

    def _are_excluded(self, items: list[Item], outcomes: dict[Item, Outcome]) -> bool:
        """Such music is left out of the reference, so it would always stand outside."""
        exclude = self._service.settings.exclude.strip()
        imported = (self._once_imported(item, outcomes.get(item)) for item in items)
        return bool(exclude) and all(map(parse(exclude)[0].match, imported))

    def _once_imported(self, item: Item, outcome: Outcome | None) -> Item:
        """A copy with the fields that the track is about to get, and the place."""
        later = item.copy()
        later.update(outcome.results if isinstance(outcome, Modelled) else {})
        if any(self._session.config[how] for how in _PLACING):
            later.path = item.destination()
        return later

    def _replaced_by(self, task: ImportTask) -> list[Item]:
        found = [old for item in task.imported_items() for old in task.replaced_items.get(item, [])]
        if task.duplicate_action and task.duplicate_action.name in _REPLACING:
            for duplicate in task.find_duplicates(self._session.lib):
                found += duplicate.items() if isinstance(duplicate, Album) else [duplicate]
        return found


def _own_values(items: Iterable[Item], field: str) -> list[Any]:
    # beets would also ask the album, which a replaced track no longer has.
    values = (item.get(field, with_album=False) for item in items)
    return [value for value in values if value is not None]
