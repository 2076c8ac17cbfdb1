"""The `timbre` section of beets' configuration, checked when it is first needed."""

import sys
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any

import confuse
from beets import config
from beets.ui import UserError

from mixcore.parallel import cores

MAX_THREADS = 256
MAX_PORT = 65_535


class _Range(confuse.Template):
    """A number within bounds. confuse's own templates would take `yes` for 1, and round 1.5."""

    def __init__(self, low: float, high: float = sys.float_info.max, *, whole: bool = False):
        super().__init__()
        self.low, self.high, self.types = low, high, (int,) if whole else (int, float)

    def convert(self, value: Any, view: confuse.ConfigView) -> float:
        if type(value) not in self.types or not self.low <= value <= self.high:
            self.fail("is out of range", view)
        return value


def _setting(default: Any, template: confuse.Template, expected: str, quiet: bool = False) -> Any:
    """The value of a `quiet` setting is never shown in an error."""
    rule = {"template": template, "expected": expected, "quiet": quiet}
    return field(default=default, repr=not quiet, metadata=rule)


def _switch(default: bool) -> Any:
    return _setting(default, confuse.TypeTemplate(bool), "yes or no")


def _count(default: int, least: int) -> Any:
    return _setting(default, _Range(least, whole=True), f"a whole number, {least} or more")


def _choice(default: str, other: str) -> Any:
    return _setting(default, confuse.Choice([default, other]), f"{default} or {other}")


def _text(default: str | None, expected: str = "text") -> Any:
    return _setting(default, confuse.Optional(confuse.String(), default), expected)


def _folder(*words: str) -> Any:
    named: confuse.Template = confuse.Choice(
        {"": None, None: None} | {word: word for word in words}
    )
    return _setting(
        None, confuse.OneOf([named, confuse.Filename()]), " or ".join(["a folder", *words])
    )


def _secret() -> Any:
    return _setting(None, confuse.Optional(confuse.String()), "text, in quotes", quiet=True)


def _address() -> Any:
    """A wrong one is not shown, because it may hold a password."""
    url = confuse.Optional(confuse.String(pattern=r"https?://[^\s/@?#]+(/[^\s?#]*)?\Z"))
    return _setting(None, url, "like http://127.0.0.1:4533, with no password in it", quiet=True)


@dataclass(frozen=True)
class ServeSettings:
    # An empty host would mean every interface.
    host: str = _setting("127.0.0.1", confuse.String(pattern=r"\S+\Z"), "an address to listen on")
    port: int = _setting(8338, _Range(0, MAX_PORT, whole=True), "a port number")
    upstream: str | None = _address()
    user: str | None = _text(None)
    password: str | None = _secret()
    token: str | None = _secret()


@dataclass(frozen=True)
class Settings:
    auto: bool = _switch(True)
    threads: int = _setting(
        0, _Range(0, MAX_THREADS, whole=True), f"from 0 (all cores) to {MAX_THREADS}"
    )
    seconds: float | None = _setting(
        30, confuse.OneOf([_Range(5), confuse.Choice({"all": None})]), "a number, 5 or more, or all"
    )
    timeout: float = _setting(60, _Range(1, 86_400), "a number of seconds from 1 to 86400")
    write: bool = _switch(False)
    pretrained: str | bool | None = _setting(
        None,
        confuse.OneOf([confuse.Choice({None: None, True: None, False: False}), confuse.Filename()]),
        "a folder, musicnn's wheel, or no",
    )
    false_alarms: float = _setting(0.05, _Range(1e-9, 1 - 1e-9), "a share between 0 and 1")
    on_novel: str = _choice("warn", "ask")
    exclude: str = _text("", "a query, as one string")
    sounds_like: int = _count(50, least=1)
    playlist_length: int = _count(20, least=1)
    artist_gap: int = _count(3, least=0)
    album_gap: int = _count(5, least=0)
    playlist_dir: str | None = _folder()
    relative_to: str | None = _folder("playlist", "library")
    prefix: str = _text("")
    forward_slash: bool = _switch(False)
    urlencode: bool = _switch(False)
    uri_format: str | None = _text(None)
    output: str = _choice("m3u", "extm3u")
    serve: ServeSettings = ServeSettings()

    @property
    def workers(self) -> int:
        """How many processes analyse at once."""
        return self.threads or cores()


DEFAULTS = asdict(Settings())


def register(section: confuse.ConfigView) -> None:
    """Give beets the defaults, and tell it what `beet config` must not show."""
    section.add(DEFAULTS)
    section["serve"]["password"].redact = section["serve"]["token"].redact = True


def load() -> Settings:
    """All settings, or a UserError that names the first wrong one."""
    return _read_section(Settings, "timbre")


def value_of(key: str) -> Any:
    """One setting, or a UserError that names it."""
    return _read(Settings, "timbre", key)


def _read_section(kind: Any, *path: str) -> Any:
    return kind(**{setting.name: _read(kind, *path, setting.name) for setting in fields(kind)})


def _read(kind: Any, *path: str) -> Any:
    *parents, key = path
    section: confuse.ConfigView = config
    for parent in parents:
        section = section[parent]
    setting = next(setting for setting in fields(kind) if setting.name == key)
    if not isinstance(section.get(), dict | None):
        raise UserError(f"{'.'.join(parents)} in the configuration must hold `key: value` lines")
    if section.get() is None or not section[key].exists():
        return setting.default
    if is_dataclass(setting.default):
        return _read_section(setting.type, *path)
    rule, value = setting.metadata, section[key].get()
    try:
        return section[key].get(rule["template"])
    except (confuse.ConfigError, TypeError):  # Choice raises the second for a list.
        shown = "" if rule["quiet"] else f", but is {'empty' if value is None else repr(value)}"
        raise UserError(f"the setting {'.'.join(path)} must be {rule['expected']}{shown}") from None
