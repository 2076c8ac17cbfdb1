"""Translating between MPD's names for files and beets' paths, wherever each has the music."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Self

from beetsplug.timbre.radio.address import mpd_setting
from beetsplug.timbre.radio.player import Player
from beetsplug.timbre.store.database import Store

# Decoders disagree by this many seconds about the duration of one file.
_SAME_DURATION = 2
_TRACKS_TRIED = 200


@dataclass(frozen=True)
class Mount:
    """MPD's `prefix` is beets' `folder`. Both end in a slash, unless they are empty."""

    prefix: str
    folder: str

    def path(self, file: str) -> str | None:
        return self.folder + file[len(self.prefix) :] if file.startswith(self.prefix) else None

    def file(self, path: str) -> str | None:
        return self.prefix + path[len(self.folder) :] if path.startswith(self.folder) else None


@dataclass(frozen=True)
class Folders:
    """The `mounts` have the likeliest first. A library on several disks has one for each."""

    store: Store
    mounts: list[Mount]

    @classmethod
    def find(cls, store: Store, player: Player) -> Self:
        """The mount of the settings if it is right, and those that MPD's files give away."""
        named = _named_mount(store)
        ids = store.columns("id")[0]
        tried = cls(store, [named]).files(ids[:: len(ids) // _TRACKS_TRIED + 1])
        mounts = [named] if any(map(player.has, chain(*tried.values()))) else []
        return cls(store, list(dict.fromkeys(mounts + _likely_mounts(store, player.sample()))))

    def ids(self, files: Iterable[str]) -> dict[str, int]:
        """The id of each of MPD's files that is in the library."""
        paths = {file: self._paths(file) for file in files if "://" not in file}
        found = self.store.ids_at(os.fsencode(path) for own in paths.values() for path in own)
        known = {_text(path): id_ for id_, path in self.store.read(found, "path")}
        return {  # The first that is known wins.
            file: known[path] for file, own in paths.items() for path in own[::-1] if path in known
        }

    def files(self, ids: Iterable[int]) -> dict[int, list[str]]:
        """What MPD may call each of these tracks."""
        return {
            id_: [file for mount in self.mounts if (file := mount.file(_text(path)))]
            for id_, path in self.store.read(ids, "path")
        }

    def _paths(self, file: str) -> list[str]:
        paths = [path for mount in self.mounts if (path := mount.path(file))]
        return [file, *paths] if file.startswith("/") else paths  # A local client can queue those.


def _named_mount(store: Store) -> Mount:
    """As the mpdstats plugin reads these settings."""
    folder = os.path.expanduser(mpd_setting("music_directory") or _text(store.lib.directory))  # noqa: PTH111
    prefix = mpd_setting("strip_path").rstrip("/")
    return Mount(prefix and f"{prefix}/", f"{_text(folder).rstrip('/')}/")


def _likely_mounts(store: Store, sample: Mapping[str, float]) -> list[Mount]:
    """Each file votes for the track of its duration whose path ends most like its own."""
    # A name alone would not do: "01.flac" may be in thousands of folders.
    endings = {tuple(file.split("/")[-2:]) for file in sample}
    tracks = defaultdict(list)
    for stored, id_ in store.paths().items():
        parts = tuple(_text(stored).rsplit("/", 2))
        for ending in endings & {parts[-2:], parts[-1:]}:
            tracks[ending].append(id_)
    votes: Counter[Mount] = Counter()
    for file, seconds in sample.items():
        mounts = [
            _mount(file, _text(track.path))
            for track in store.read(tracks[tuple(file.split("/")[-2:])], "path", "length")
            if abs(track.length - seconds) <= _SAME_DURATION
        ]
        if mounts:
            votes[min(mounts, key=lambda mount: len(mount.prefix))] += 1
    return [mount for mount, _ in votes.most_common()]


def _mount(file: str, path: str) -> Mount:
    """What is left of both without the parts in which they end alike."""
    prefix, folder = file.split("/"), path.split("/")
    while prefix and folder and prefix[-1] == folder[-1]:
        del prefix[-1], folder[-1]
    return Mount("/".join([*prefix, ""]), "/".join([*folder, ""]))


def _text(path: bytes | str) -> str:
    return os.fsdecode(path).replace(os.sep, "/")
