"""What the user is told when the import ends. Said earlier, it would land inside a prompt."""

from beets.importer import ImportTask
from beets.library import Item

from beetsplug.timbre.console import note, plural
from beetsplug.timbre.tracks import warn_of_failure
from beetsplug.timbre.verdicts import Verdict
from mixcore.worker import Failed, Origin, Outcome


def describe(verdict: Verdict) -> str:
    fit = "unlike your library" if verdict.outside else "like your library"
    return f"{fit} (novelty {verdict.novelty:.2f}); {verdict.reason}"


class Summary:
    def __init__(self) -> None:
        self.modelled = 0
        self.doubt: str | None = None
        self._analysed = 0
        self._failures: list[tuple[bytes, Failed]] = []
        self._flagged: list[str] = []

    def add_outcome(self, item: Item, outcome: Outcome) -> None:
        if isinstance(outcome, Failed):
            self._failures.append((item.path, outcome))
        else:
            self.modelled += 1
            self._analysed += outcome.origin is Origin.ANALYSIS

    def add_flagged(self, task: ImportTask, verdict: Verdict) -> None:
        name = format(task.album if task.is_album else task.items[0])
        self._flagged.append(f"{name}: {describe(verdict)}")

    def show(self) -> None:
        for path, failure in self._failures:
            warn_of_failure(path, failure)
        if not self.modelled and not self._failures:
            return
        counts = [f"{plural(self._analysed, 'track')} analysed"]
        if reused := self.modelled - self._analysed:
            counts.append(f"{reused:,} modelled already")
        if self._failures:
            counts.append(f"{len(self._failures):,} failed")
        note(f"timbre: {', '.join(counts)}")
        for line in self._flagged:
            note(f"timbre: flagged {line}")
        if self.doubt:
            note(f"timbre: nothing {'more ' if self._flagged else ''}was flagged: {self.doubt}")
        if self._flagged:
            note("timbre: `beet novel` lists what is flagged, and `beet novel --accept` keeps it")
