"""What the plugin can do. Each module takes a Service and a typed request, and returns data."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from beets.dbcore import InvalidQueryError
from beets.library import Item, Library
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.index import Index, NoMusicError
from beetsplug.timbre.index.tracks import Tracks
from beetsplug.timbre.reporting import Reporter, plural
from beetsplug.timbre.service.stored import State, read_stored
from beetsplug.timbre.settings import Settings
from beetsplug.timbre.store.database import Kind, Store
from beetsplug.timbre.store.matching import Terms, matching_ids
from mixcore.arrays import Ints

# Track ids. A long list is quicker as an array.
Ids = Sequence[int] | Ints


class Service:
    """One library. A long-running process holds one, in as many threads as it likes."""

    def __init__(
        self, lib: Library, settings: Settings, reporter: Reporter, *, long_running: bool = False
    ) -> None:
        self.settings, self.reporter = settings, reporter
        self.store = Store(lib, reporter)
        self.index = Index(self.store, reporter, self._unlearned, in_background=long_running)
        self._excluded: tuple[object, list[int]] = None, []

    def matching(self, terms: Terms, kind: Kind = Item) -> list[int]:
        """The ids of a query's matches, ascending."""
        return matching_ids(self.store, terms, kind)

    def excluded(self) -> list[int]:
        """The tracks that the `exclude` setting keeps out of every list."""
        if not self.settings.exclude.strip():
            return []
        try:
            if (version := self.store.version()) != self._excluded[0]:
                self._excluded = version, self.matching(self.settings.exclude)
            return self._excluded[1]
        except InvalidQueryError as error:
            raise UserError(f"the setting timbre.exclude is not a valid query: {error}") from None

    def _unlearned(self) -> list[int]:
        # These terms take their matches from the index, so they cannot also shape it.
        is_circular = any(
            term in self.settings.exclude for term in ("sounds_like:", fields.RECORDING)
        )
        return [] if is_circular else self.excluded()

    def refresh(self) -> None:
        """Bring the index up to date now, so that the next query need not."""
        with suppress(NoMusicError):
            self.index.space()

    def modelled_rows(self, tracks: Tracks, ids: Ids, what: str = "the query") -> Ints:
        """The rows of those of the tracks that have a model."""
        rows = tracks.find(ids)
        self.check_modelled(
            int((rows >= 0).sum()), len(ids), what, lacking=np.asarray(ids)[rows < 0]
        )
        return rows[rows >= 0]

    def check_modelled(
        self, modelled: int, matched: int, what: str, noun: str = "track", lacking: Ids = ()
    ) -> None:
        """Raise NoMusicError if none of what is named can be used, and warn if only some can."""
        if not matched:
            raise NoMusicError(f"no {noun} matches {what}")
        if not modelled:
            raise NoMusicError(f"no {noun} that matches {what} has a model; {self.remedy(lacking)}")
        if modelled < matched:
            skipped = plural(matched - modelled, noun)
            self.reporter.warn(
                f"Skipping {skipped} of {what} without a model; {self.remedy(lacking)}."
            )

    def remedy(self, lacking: Ids) -> str:
        """What to do about tracks without a model. Some have failed for good."""
        stored = read_stored(self.store, lacking)
        if len(lacking) and all(one.error and one.state() is State.FAILED for one in stored):
            return "the analysis failed, and the field timbre_error says why"
        return "run `beet timbre`"
