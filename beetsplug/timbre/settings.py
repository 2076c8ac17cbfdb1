"""The `timbre` section of beets' configuration, checked when it is first needed."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import confuse
from beets import config
from beets.ui import UserError

DEFAULTS: dict[str, Any] = {
    "auto": True,
    "threads": 0,
    "seconds": 30,
    "timeout": 60,
    "write": False,
    "false_alarms": 0.05,
    "on_novel": "warn",
    "exclude": "",
    "sounds_like": 50,
    "playlist_length": 20,
    "artist_gap": 3,
    "album_gap": 5,
    "playlist_dir": None,
    "relative_to": None,
    "prefix": "",
    "forward_slash": False,
    "urlencode": False,
    "uri_format": None,
    "output": "m3u",
}
MAX_THREADS = 256


@dataclass(frozen=True)
class Settings:
    auto: bool
    threads: int  # At least 1: the configuration's 0 has become the number of cores.
    seconds: float | None  # None is the whole track.
    timeout: float
    write: bool
    false_alarms: float
    on_novel: str
    exclude: str
    sounds_like: int
    playlist_length: int
    artist_gap: int
    album_gap: int
    playlist_dir: str | None  # Absolute, like relative_to.
    relative_to: str | None
    prefix: str
    forward_slash: bool
    urlencode: bool
    uri_format: str | None
    output: str


Rule = tuple[str, Callable[[Any], bool]]


def _number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _at_least(least: int) -> Rule:
    return f"a whole number, {least} or more", lambda value: type(value) is int and value >= least


def _one_of(*choices: str) -> Rule:
    return " or ".join(choices), lambda value: value in choices


def _text(what: str) -> Rule:
    return what, lambda value: isinstance(value, str | None)


_SWITCH: Rule = "yes or no", lambda value: isinstance(value, bool)
_RULES: dict[str, Rule] = {
    "auto": _SWITCH,
    "threads": (
        f"a whole number up to {MAX_THREADS}, or 0 for all cores",
        lambda value: type(value) is int and 0 <= value <= MAX_THREADS,
    ),
    "seconds": (
        "a number, 5 or more, or all",
        lambda value: value == "all" or (_number(value) and value >= 5),
    ),
    "timeout": (
        "a number of seconds from 1 to 86400",
        lambda value: _number(value) and 1 <= value <= 86400,
    ),
    "write": _SWITCH,
    "false_alarms": ("a share between 0 and 1", lambda value: _number(value) and 0 < value < 1),
    "on_novel": _one_of("warn", "ask"),
    "exclude": _text("a query, as one string"),
    "sounds_like": _at_least(1),
    "playlist_length": _at_least(1),
    "artist_gap": _at_least(0),
    "album_gap": _at_least(0),
    "playlist_dir": _text("a folder"),
    "relative_to": _text("a folder"),
    "prefix": _text("text"),
    "forward_slash": _SWITCH,
    "urlencode": _SWITCH,
    "uri_format": _text("text"),
    "output": _one_of("m3u", "extm3u"),
}


def value_of(key: str) -> Any:
    """One setting as it is written, or a UserError that names it."""
    try:
        value = config["timbre"][key].get()
    except confuse.NotFoundError:
        return DEFAULTS[key]
    except confuse.ConfigTypeError:
        if config["timbre"].get() is None:  # A heading with nothing under it.
            return DEFAULTS[key]
        raise UserError("timbre in the configuration must hold `key: value` lines") from None
    expected, accepts = _RULES[key]
    if not accepts(value):
        shown = "empty" if value is None else repr(value)
        raise UserError(f"the setting timbre.{key} must be {expected}, but is {shown}")
    return value


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def load(*, threads: int | None = None) -> Settings:
    """All settings, or a UserError that names the first wrong one. `threads` overrides."""
    values = {key: value_of(key) for key in DEFAULTS}
    values["threads"] = (values["threads"] if threads is None else threads) or cores()
    values["seconds"] = None if values["seconds"] == "all" else values["seconds"]
    for key in "exclude", "prefix":
        values[key] = values[key] or ""
    for key in "playlist_dir", "relative_to":
        values[key] = config["timbre"][key].as_filename() if values[key] else None
    return Settings(**values)
