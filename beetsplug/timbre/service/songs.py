"""What a track's tags say about which song it is. mixcore decides when two tracks are one song."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from mixcore.tags import UNKNOWN, fold_name, label

_LIVE = r"live|unplugged|en vivo|ao vivo|en directo|dal vivo|en concert|in concert"
_VERSION = re.compile(
    r"\b(re-?master\w*|re-?mix\w*|re-?record\w*|mix|edit|versi[oó]ne?|edition|mono|stereo|demo"
    rf"|acoustic|single|bonus|deluxe|explicit|clean|anniversary|feat|ft|featuring|{_LIVE})\b"
    "|ライブ|リミックス"
)
_LIVE_ALBUM = re.compile(rf"(^|[(\[:-] ?)({_LIVE})($|[!)\]:,]| (at|in|from|on|\d))| ({_LIVE})!?$")
# MusicBrainz's types of album whose tracks are versions of songs from elsewhere.
_VERSION_TYPES = frozenset({"live", "remix", "demo"})
_PART = re.compile(r"\b(part|pt|no|reprise)\b")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\s[-\u2013\u2014/]\s(?:(?!\s-\s)[^()\[\]])*$")
_GUESTS = re.compile(r"\s(feat\.|ft\.|featuring\b).*")
_REMASTERED = re.compile(r"\s(\d{4} )?(digital(ly)? )?remaster(ed)?( \d{4})?( version)?$")
# A best-of often credits only the leader.
_ENSEMBLE = re.compile(r" (and (the|his|her) .*|trio|quartet|quintet|sextet|orchestra|experience)$")
_MOVEMENT = re.compile(r"[ivx\d]+ |allegr|andant|adagio|largo|lento|presto|vivace|moderato")
_DISTINCTIVE_WORDS = 3
_NUMBERED = re.compile(r"\D*(\d{1,3})")
_CACHED = 4_096


class Title(NamedTuple):
    """The fields of mixcore's Track that come from tags."""

    song: tuple[str, str] | None
    version: str = ""
    is_distinctive: bool = False


def read_title(
    artist: str, title: str, album: str = "", number: int = 0, album_types: Sequence[str] = ()
) -> Title:
    """Take "(2011 Remaster)" or "- Live" from a title as its version, but not "(Part 2)"."""
    notes = []

    def take_note(aside: re.Match[str]) -> str:
        if aside.start() == 0 or not _VERSION.search(aside[0]) or _PART.search(aside[0]):
            return aside[0]
        notes.append(aside[0])
        return ""

    bare = _GUESTS.sub("", _ASIDE.sub(take_note, fold_name(title))).strip()
    name = _words(_REMASTERED.sub(take_note, bare))
    words = name.split()
    # "Track 05" and its like in any language name a place on a disc, and no song.
    numbered = len(words) <= 2 and _NUMBERED.fullmatch(name)
    if (
        not name
        or not (performer := _performer(artist))
        or (numbered and int(numbered[1]) == number)
    ):
        return Title(None)
    if not notes:
        notes = ["live"] if _is_live(album) else sorted(_VERSION_TYPES.intersection(album_types))
    is_distinctive = len(words) >= _DISTINCTIVE_WORDS and not _MOVEMENT.match(name)
    return Title((performer, "".join(words)), _words(" ".join(notes)), is_distinctive)


@lru_cache(maxsize=_CACHED)
def _performer(artist: str) -> str | None:
    if label(artist) == UNKNOWN:
        return None
    return _ENSEMBLE.sub("", _words(fold_name(artist)).removeprefix("the "))


@lru_cache(maxsize=_CACHED)
def _is_live(album: str) -> bool:
    return bool(_LIVE_ALBUM.search(fold_name(album)))


def _words(name: str) -> str:
    """Without punctuation and Latin accents, unless the name is nothing else."""
    return " ".join("".join(map(_plain, unicodedata.normalize("NFD", name))).split()) or name


@cache
def _plain(character: str) -> str:
    if "\u0300" <= character <= "\u036f" or character in "'\u2019":
        return ""
    if character == "&":
        return " and "
    return " " if unicodedata.category(character)[0] == "P" and character != "#" else character
