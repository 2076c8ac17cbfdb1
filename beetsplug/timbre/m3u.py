"""M3U playlists: read as players save them, and written so that every line leads to its file."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from urllib.parse import quote, unquote

from beets.ui import UserError

MAX_BYTES = 32 * 2**20
MAX_ENTRIES = 100_000
MAX_LINE = 16_384
SUFFIXES = ".m3u", ".m3u8"

_FILE_URL = re.compile(r"file:(?://localhost(?=/)|//(?=/))?(?:/(?=[a-z]:))?", re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_BREAKS = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]+")
# Comments that describe the next entry, and mean something wrong without it.
_OF_ENTRY = re.compile("#(EXTINF|EXTVLCOPT|EXTBYT|EXTBIN|KODIPROP)", re.IGNORECASE)
_OTHER_FORMATS = ("[playlist]", "<?xml", "<?wpl", "<asx")


@dataclass(frozen=True)
class Entry:
    """A playlist's line, with the comments that went before it, such as #EXTINF."""

    location: str
    comments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Playlist:
    """`head` and `tail` are the comments of the whole list, such as #PLAYLIST."""

    entries: Sequence[Entry]
    head: tuple[str, ...] = ()
    tail: tuple[str, ...] = ()

    @property
    def has_comments(self) -> bool:
        return bool(self.head or self.tail) or any(entry.comments for entry in self.entries)

    def keeping(self, places: Sequence[int]) -> "Playlist":
        """The entries at these places, in this order. The others hand on their free text."""
        wanted, kept = set(places), {}
        loose: list[str] = []
        for place, entry in enumerate(self.entries):
            if place in wanted:
                kept[place], loose = Entry(entry.location, (*loose, *entry.comments)), []
            else:
                loose += [line for line in entry.comments if not _OF_ENTRY.match(line)]
        return Playlist([kept[place] for place in places], self.head, (*loose, *self.tail))


@dataclass(frozen=True)
class Style:
    """How a path becomes a line. The names and their order of effect are smartplaylist's."""

    relative_to: str | None = None
    prefix: str = ""
    forward_slash: bool = False
    urlencode: bool = False
    uri_format: str | None = None

    def location(self, item_id: int, path: str) -> str:
        """The line that leads to a file."""
        if self.uri_format:
            return self.uri_format.replace("$id", str(item_id))
        line = path
        if self.relative_to:
            with suppress(ValueError):  # No relative path leads to another drive.
                line = os.path.relpath(path, self.relative_to)
        if self.forward_slash or self.urlencode:
            line = line.replace(os.sep, "/")
        if self.urlencode:
            return self.prefix + quote(os.fsencode(line))
        if _BREAKS.search(line) or line != line.rstrip():
            # Only a URL can spell a line break, or a final space that players would strip.
            if _URL.match(self.prefix):
                return self.prefix + quote(os.fsencode(line))
            return Path(path).as_uri()
        line = self.prefix + line
        misread = re.match(r"[#\s\ufeff]", line) or (not self.prefix and _FILE_URL.match(line))
        return f"./{line}" if misread else line

    def item_id(self, location: str) -> int | None:
        """The id in a line that `uri_format` made."""
        if not self.uri_format or "$id" not in self.uri_format:
            return None
        pattern = re.escape(self.uri_format).replace(re.escape("$id"), "([0-9]{1,18})")
        found = re.fullmatch(pattern, location)
        return int(found[1]) if found else None


def info_line(seconds: float, title: str) -> str:
    """An #EXTINF line."""
    return f"#EXTINF:{round(seconds)},{_BREAKS.sub(' ', title)}"


def read(file: Path | None) -> Playlist:
    """A playlist file, or else standard input."""
    name = file or "on standard input"
    try:
        with file.open("rb") if file else nullcontext(sys.stdin.buffer) as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read the playlist {name}: {error.strerror}") from error
    try:
        return parse(data)
    except ValueError as error:
        raise UserError(f"cannot read the playlist {name}: {error}") from error


def parse(data: bytes) -> Playlist:
    """The entries in a playlist's bytes. A ValueError says why they are not a playlist."""
    import ftfy

    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
    text = ftfy.guess_bytes(data)[0].removeprefix("\ufeff")
    if "\0" in text:
        raise ValueError("it is not text; save it as M3U8")
    if text.lstrip()[:20].lower().startswith(_OTHER_FORMATS):
        raise ValueError("it is not in the M3U format; save it as M3U8")
    entries: list[Entry] = []
    head: list[str] = []
    comments: list[str] = []
    for found in re.finditer("[^\r\n]+", text):
        line = found[0].lstrip(" \t\ufeff").rstrip(" \t")
        if line.startswith("#"):
            is_head = not entries and not comments and not _OF_ENTRY.match(line)
            if line != "#EXTM3U":
                (head if is_head else comments).append(line)
        elif len(line) > MAX_LINE:
            raise ValueError(f"it has a line of more than {MAX_LINE:,} characters")
        elif line:
            entries.append(Entry(line, tuple(comments)))
            comments = []
        if len(entries) > MAX_ENTRIES:
            raise ValueError(f"it has more than {MAX_ENTRIES:,} entries")
    return Playlist(entries, tuple(head), tuple(comments))


def spellings(location: str, prefix: str = "") -> Iterable[str]:
    """The paths that a line may mean, the most literal first. A stream's address means none."""
    import ftfy.bad_codecs  # noqa: F401 (it adds the codec)

    lines = [location.removeprefix(prefix)] if prefix and location.startswith(prefix) else []
    lines.append(location)
    if location[0] == location[-1] in "\"'":
        lines.append(location[1:-1])
    # A file's name may hold any bytes, and one that is not UTF-8 makes its list Windows-1252.
    with suppress(UnicodeError):
        lines += [os.fsdecode(line.encode("sloppy-windows-1252")) for line in lines]
    for line in dict.fromkeys(lines):
        url = _FILE_URL.match(line)
        if not url and _URL.match(line):
            continue
        literal = line[url.end() :] if url else line
        decoded = unquote(literal, errors="surrogateescape")
        paths = [decoded, literal] if url else [literal, decoded]
        yield from dict.fromkeys(paths + [path.replace("\\", "/") for path in paths])


def readings(location: str, folders: Sequence[str], prefix: str = "") -> Iterable[str]:
    """The absolute paths that a line may mean, if it starts at any of these folders."""
    for path, folder in product(spellings(location, prefix), folders):
        yield os.path.normpath(os.path.join(folder, path))  # noqa: PTH118


def render(playlist: Playlist, *, extended: bool) -> bytes:
    """A playlist's bytes, with its comments if it is `extended`."""
    lines = [entry.location for entry in playlist.entries]
    if extended:
        body = [line for entry in playlist.entries for line in (*entry.comments, entry.location)]
        lines = [*playlist.head, *body, *playlist.tail]
        if not "".join(lines[:1]).startswith("#EXTM3U"):
            lines.insert(0, "#EXTM3U")
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
