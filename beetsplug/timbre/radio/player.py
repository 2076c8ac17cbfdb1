"""One connection to MPD, with just the commands that the radio needs. None starts or stops it."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self

import mpd
from beets.ui import UserError
from mpd import FailureResponseCode as Code

from beetsplug.timbre.radio.address import Address

_TIMEOUT_SECONDS = 20
# The system's default of two hours is too long to notice that MPD's machine has restarted.
_KEEPALIVE_SECONDS = 30
_CHANNEL = "beets-timbre-radio"
_SAMPLE_PLACES, _SAMPLE_RUN = 20, 25


class PlayerError(UserError):
    """MPD does not do as it is asked."""


class UnreachableError(PlayerError):
    """There is no connection to MPD, or no longer."""


@dataclass(frozen=True)
class Entry:
    """A place in the queue. Its id lasts until it is removed or MPD restarts."""

    id: int
    file: str
    priority: int = field(default=0, compare=False)


@dataclass(frozen=True)
class State:
    """The player at one `moment` of the monotonic clock."""

    entries: list[Entry]
    current: Entry | None
    activity: str  # play, pause or stop.
    elapsed: float
    duration: float
    has_next: bool
    is_random: bool
    has_failed: bool
    moment: float

    @property
    def position(self) -> int | None:
        return self.entries.index(self.current) if self.current else None


class _Client(mpd.MPDClient):
    """MPD passes on file names that are not UTF-8, on which python-mpd2 would fail."""

    def connect(self, host: str, port: int) -> None:
        super().connect(host, port)
        self._wfile.reconfigure(errors="surrogateescape")
        if self._sock.family in (socket.AF_INET, socket.AF_INET6):
            with suppress(AttributeError):  # macOS lacks the option.
                self._sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, _KEEPALIVE_SECONDS)

    def _read_line(self) -> str | None:
        try:
            return super()._read_line()
        except UnicodeDecodeError as error:
            return error.object.decode(errors="surrogateescape").rstrip("\n")


class Player:
    """Connected within a `with` block. Every method may raise PlayerError."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._client = _Client()
        self._client.timeout = _TIMEOUT_SECONDS

    def __enter__(self) -> Self:
        try:
            with self._errors():
                self._client.connect(self.address.host, self.address.port)
                if self.address.password:
                    self._client.password(self.address.password)
                self._client.tagtypes("clear")  # A long queue is read much faster without tags.
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._client.disconnect()

    def has_radio(self) -> bool:
        """Has another connection called `announce_radio`?"""
        return _CHANNEL in self._send("channels")

    def announce_radio(self) -> None:
        self._send("subscribe", _CHANNEL)

    def wait(self) -> list[str]:
        """Sleep until something has changed since the last call, and say what."""
        return self._send("idle", "player", "playlist", "options", "database")

    def state(self) -> State:
        with self._errors():
            self._client.command_list_ok_begin()  # So that both answers are of one moment.
            self._client.status()
            self._client.playlistinfo()
            status, songs = self._client.command_list_end()
        entries = [Entry(int(song["id"]), song["file"], int(song.get("prio", 0))) for song in songs]
        return State(
            entries,
            entries[int(status["song"])] if "song" in status else None,
            status["state"],
            float(status.get("elapsed", 0)),
            float(status.get("duration", 0)),
            has_next="nextsong" in status,
            is_random=status["random"] == "1",
            has_failed="error" in status,
            moment=time.monotonic(),
        )

    def sample(self) -> dict[str, float]:
        """Some hundred files from all over MPD's database, with their durations."""
        size, files = int(self._send("stats").get("songs", 0)), {}
        for start in range(0, size, max(size // _SAMPLE_PLACES, _SAMPLE_RUN)):
            for song in self._send(
                "find", "modified-since", 0, "window", (start, start + _SAMPLE_RUN)
            ):
                files[song["file"]] = float(song.get("duration", 0))
        return files

    def has(self, file: str) -> bool:
        """Is the file in MPD's database?"""
        # The protocol cannot quote a line break, so the rest of the name would be a command.
        return "\n" not in file and bool(
            self._send("lsinfo", file, ignore=(Code.NO_EXIST, Code.ARG))
        )

    def add(self, file: str, position: int | None = None) -> int | None:
        """The id of a new entry, by default at the end. None if the queue is full."""
        place = () if position is None else (position,)
        id_ = self._send("addid", file, *place, ignore=(Code.PLAYLIST_MAX,))
        return None if id_ is None else int(id_)

    def remove(self, id_: int) -> None:
        self._send("deleteid", id_, ignore=(Code.NO_EXIST,))

    def prioritise(self, id_: int) -> None:
        """In random mode, have an entry played before all that have no priority."""
        self._send("prioid", 1, id_, ignore=(Code.NO_EXIST,))

    def _send(self, command: str, *arguments: object, ignore: tuple[Code, ...] = ()) -> Any:
        with self._errors():
            try:
                return getattr(self._client, command)(*arguments)
            except mpd.CommandError as error:
                if error.errno not in ignore:
                    raise
        return None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        where = f"MPD at {self.address}"
        try:
            yield
        except mpd.CommandError as error:
            if error.errno is Code.PASSWORD:
                raise PlayerError(f"{where} refuses the password; check mpd.password") from None
            hint = "; set mpd.password to one that has it" if error.errno is Code.PERMISSION else ""
            raise PlayerError(f"{where} says: {error.msg or error}{hint}") from None
        except (OSError, UnicodeError, mpd.ConnectionError, mpd.ProtocolError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UnreachableError(f"cannot reach {where}: {cause}") from None
