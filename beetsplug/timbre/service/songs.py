"""Which tracks are the same song, as far as their tags can tell."""

import re
import unicodedata
from collections.abc import Hashable

from mixcore.tags import UNKNOWN, fold_name, label

_VERSION = re.compile(
    r"\b(re-?master\w*|re-?mix\w*|re-?record\w*|mix|edit|version|edition|live|mono|stereo|demo"
    r"|acoustic|unplugged|single|bonus|deluxe|explicit|clean|anniversary|feat|ft|featuring)\b"
)
_PART = re.compile(r"\b(part|pt|no|reprise)\b")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\s[-\u2013\u2014/]\s(?:(?!\s-\s)[^()\[\]])*$")
_GUESTS = re.compile(r"\s[(\[]?(feat\.|ft\.|featuring\b).*")
# A best-of often credits only the leader.
_ENSEMBLE = re.compile(r" (and (the|his|her) .*|trio|quartet|quintet|sextet|orchestra|experience)$")
_REMASTERED = re.compile(r"\s(\d{4} )?(digital(ly)? )?remaster(ed)?( \d{4})?( version)?$")
# Titles that one artist gives to many different pieces.
_GENERIC = re.compile(
    r"((audio )?(track|piste|titel|pista)|untitled|unknown( title)?|no title|hidden track"
    r"|intro(duction)?|outro|interlude|skit|prelude|overture|finale|instrumental|improvisation"
    r"|([ivx]+ |\d+ )?(allegr(o|etto)|andant(e|ino)|adagio|largo|lento|presto|vivace|moderato"
    r"|scherzo|rondo|menuetto|minuet|aria)( (con|ma|non|molto|assai|moderato|vivace)\b.*)?)"
    r" ?\d*|\d{0,2}"
)


def song_keys(artist: str, title: str, recording_id: str = "") -> set[Hashable]:
    """Two tracks are one song if they share a key. Empty or generic tags give no key."""
    keys: set[Hashable] = {recording_id} if recording_id else set()
    name = _words(_without_version(fold_name(title)))
    if label(artist) != UNKNOWN and not _GENERIC.fullmatch(name):
        performer = _words(_GUESTS.sub("", fold_name(artist))).removeprefix("the ")
        keys.add((_ENSEMBLE.sub("", performer), name.replace(" ", "")))
    return keys


def _without_version(title: str) -> str:
    """Drop "(2011 Remaster)" or "- Live", but not "(Part 2)"."""

    def keep(aside: re.Match[str]) -> str:
        is_version = aside.start() > 0 and _VERSION.search(aside[0]) and not _PART.search(aside[0])
        return "" if is_version else aside[0]

    return _REMASTERED.sub("", _GUESTS.sub("", _ASIDE.sub(keep, title)).strip())


def _words(name: str) -> str:
    """Without punctuation and Latin accents, unless the name is nothing else."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFD", name))
    spaced = (
        " " if unicodedata.category(c)[0] == "P" and c != "#" else c
        for c in plain.replace("&", " and ")
    )
    return " ".join("".join(spaced).split()) or name
