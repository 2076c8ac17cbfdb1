"""The three listings of `beet novel`: stored scores, fresh verdicts, and files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from optparse import Values

import numpy as np
from beets.library import Album, Item, Library
from beets.ui import UserError

from beetsplug.timbre.console import note, plural
from beetsplug.timbre.index.catalog import read_catalog
from beetsplug.timbre.novel.findings import Finding, findings_of, show
from beetsplug.timbre.novel.judges import choose_judge
from beetsplug.timbre.novel.scores import Judge, track_ids, whole_albums
from beetsplug.timbre.novel.stored import FLAG_FIELD, stored_novelties
from beetsplug.timbre.selection import Kind, load, matching_ids
from beetsplug.timbre.settings import Settings
from mixcore.errors import TooFewTracksError
from mixcore.novelty.verdicts import outside

_NO_NEIGHBORS = np.empty((0, 0), dtype=np.int64)
_STALE_BY = 0.2  # A stored novelty this far from today's no longer agrees with its reason.


@dataclass(frozen=True)
class Listing:
    lib: Library
    options: Values
    settings: Settings

    @property
    def kind(self) -> Kind:
        return Album if self.options.album else Item

    @property
    def noun(self) -> str:
        return "album" if self.options.album else "track"

    def stored(self, terms: Sequence[str]) -> None:
        """The inbox, or with --all every match. Raw scores and reasons are those of today."""
        keys = self._matches(terms) if self.options.all else self._inbox(terms)
        if not keys:
            return
        stored = stored_novelties(self.lib, self.kind)
        catalog = read_catalog(self.lib)
        contenders = self._contenders(keys, stored)
        try:
            judge = choose_judge(self.lib, catalog, self.options, self.settings)
            fresh = self._judge(judge, contenders)
        except TooFewTracksError:
            if self.options.all:
                raise
            fresh = {}
        findings = []
        for key in contenders:
            finding = fresh.get(key) or Finding(key, None, None, False, False, _NO_NEIGHBORS)
            if key in stored:
                past = bool(outside(np.array(stored[key]), self.settings.false_alarms))
                finding = replace(finding, novelty=stored[key], outside=past)
            findings.append(finding)
        if self.options.all:
            self._note_unanalysed(len(contenders), len(fresh))
            findings = [finding for finding in findings if finding.key in fresh]
        ranked = self._ranked(findings)
        self._note_stale(ranked, fresh)
        self._show_library(ranked)

    def afresh(self, terms: Sequence[str]) -> None:
        """The matches that are past the threshold now."""
        if not (keys := self._matches(terms)):
            return
        catalog = read_catalog(self.lib)
        wanted = track_ids(catalog, keys, self.kind)
        judge = choose_judge(self.lib, catalog, self.options, self.settings, wanted)
        findings = self._judge(judge, keys)
        self._note_unanalysed(len(keys), len(findings))
        self._show_library(self._ranked(self._past_threshold(findings.values())))

    def files(self, paths: Sequence[str]) -> None:
        """The files or folders that are past the threshold."""
        from beetsplug.timbre.novel.files import read_files

        nothing = np.empty(0, dtype=np.int64)
        judge = choose_judge(self.lib, read_catalog(self.lib), self.options, self.settings, nothing)
        files = read_files(paths, self.settings)
        keys = np.arange(len(files.items))
        if self.options.album:
            _, first, album = np.unique(
                files.arrivals.tags.album, return_index=True, return_inverse=True
            )
            keys = first[album]
            # An Album needs a database, so its first track stands in for it.
            for key in first:
                files.items[key].path = files.homes[key]
        scores = judge.score_arrivals(files.arrivals)
        findings = findings_of(scores, keys, albums=self.options.album)
        ranked = self._ranked(self._past_threshold(findings.values()))
        show(self.lib, ranked, [(one.key, files.items[one.key]) for one in ranked], self.options)

    def _matches(self, terms: Sequence[str]) -> list[int]:
        keys = matching_ids(self.lib, terms, self.kind)
        if not keys:
            note(
                f"No {self.noun} matches the query."
                if terms
                else f"The library has no {self.noun}s."
            )
        return keys

    def _inbox(self, terms: Sequence[str]) -> list[int]:
        inbox = matching_ids(self.lib, [f"{FLAG_FIELD[self.kind]}:true"], self.kind)
        keys = sorted(set(inbox).intersection(matching_ids(self.lib, terms, self.kind)))
        singletons = 0
        if self.kind is Album and not terms:
            singletons = len(matching_ids(self.lib, f"{FLAG_FIELD[Item]}:true singleton:true"))
        if singletons:
            note(f"The inbox has {plural(singletons, 'singleton')}, which -a leaves out.")
        elif not inbox and not matching_ids(self.lib, f"{FLAG_FIELD[Item]}:true"):
            note("The inbox is empty; `beet novel --all` ranks the whole library by novelty.")
        elif not keys:
            note("Nothing in the inbox matches; add --all to see the scores of all that does.")
        return keys

    def _contenders(self, keys: list[int], stored: dict[int, float]) -> list[int]:
        """Those that may be within the limit, which spares judging the others."""
        known = sorted((stored[key] for key in keys if key in stored), reverse=True)
        if self.options.limit is None or self.options.limit >= len(known):
            return keys
        return [key for key in keys if stored.get(key, 1) >= known[self.options.limit]]

    def _judge(self, judge: Judge, keys: list[int]) -> dict[int, Finding]:
        rows = whole_albums(judge.tracks, track_ids(judge.tracks, keys, self.kind))
        if not len(rows):
            return {}
        owners = judge.tracks.tags.album if self.kind is Album else judge.tracks.ids
        found = findings_of(judge.score_rows(rows), owners[rows], albums=self.kind is Album)
        return {key: found[key] for key in keys if key in found}

    def _note_unanalysed(self, wanted: int, judged: int) -> None:
        if not judged:
            raise UserError("nothing that matches has been analysed; run `beet timbre` first")
        if judged < wanted:
            note(f"Left out {plural(wanted - judged, self.noun)} without a model.")

    def _note_stale(self, shown: list[Finding], fresh: dict[int, Finding]) -> None:
        pairs = ((one.novelty, fresh[one.key].novelty) for one in shown if one.key in fresh)
        if stale := sum(abs((then or 0) - (now or 0)) > _STALE_BY for then, now in pairs):
            note(
                f"The stored novelty of {plural(stale, self.noun)} is far from today's;"
                " `beet novel --rescan` refreshes it."
            )

    def _past_threshold(self, findings: Iterable[Finding]) -> list[Finding]:
        findings = list(findings)
        past = [finding for finding in findings if finding.outside]
        hint = "" if self.options.all or len(past) == len(findings) else "; --all lists the rest"
        note(f"Past the threshold: {len(past):,} of {plural(len(findings), self.noun)}{hint}.")
        return findings if self.options.all else past

    def _ranked(self, findings: list[Finding]) -> list[Finding]:
        return sorted(findings, key=lambda finding: finding.rank)[: self.options.limit]

    def _show_library(self, ranked: list[Finding]) -> None:
        keys = [finding.key for finding in ranked]
        music = load(self.lib, keys, Album) if self.options.album else load(self.lib, keys, Item)
        show(self.lib, ranked, ((one["id"], one) for one in music), self.options)
