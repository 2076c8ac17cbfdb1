"""Where MPD is, from the `mpd` section that beets' other plugins read, and from the environment."""

import os
from dataclasses import dataclass, field

from beets import config
from beets.ui import UserError

_MAX_PORT = 65_535


@dataclass(frozen=True)
class Address:
    """A host that starts with / or @ is a socket."""

    host: str
    port: int
    password: str = field(repr=False)

    def __str__(self) -> str:
        return self.host if self.host.startswith(("/", "@")) else f"{self.host}:{self.port}"


def find_address(host: str | None = None, port: int | None = None) -> Address:
    """Arguments come before the configuration, and that before MPD_HOST and MPD_PORT."""
    host = host or mpd_setting("host") or os.environ.get("MPD_HOST") or "localhost"
    password = mpd_setting("password")
    if "@" in host and not host.startswith(("/", "~", "@")):  # As mpc reads it.
        password, host = host.split("@", 1)
    usual = mpd_setting("port") or os.environ.get("MPD_PORT") or "6600"
    number = usual if port is None else str(port)
    if not (number.isdecimal() and 0 < int(number) <= _MAX_PORT):
        raise UserError(f"MPD's port must be from 1 to {_MAX_PORT}, but is {number!r}")
    if "\n" in password:
        raise UserError("MPD's password must be one line")
    return Address(os.path.expanduser(host), int(number), password)  # noqa: PTH111


def mpd_setting(key: str) -> str:
    """A value of the `mpd` section as text, which is empty if it is not set."""
    view = config["mpd"][key]
    value = view.get() if view.exists() else None
    return "" if value is None else str(value)
