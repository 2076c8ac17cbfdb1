"""Keeping a station going through MPD's restarts and a busy library."""

import time
from collections.abc import Callable

from beets.ui import UserError

from beetsplug.timbre.console import note
from beetsplug.timbre.radio.address import Address
from beetsplug.timbre.radio.player import Player, PlayerError, UnreachableError
from beetsplug.timbre.radio.station import Station
from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.store.database import database_errors

_RETRY_SECONDS = 2


def keep_filling(
    address: Address, station_on: Callable[[Player], Station], reporter: Reporter
) -> None:
    """Ends only with a refusal by MPD, which waiting would not mend."""
    is_connected = True
    while True:
        try:
            with Player(address) as player:
                player.announce_radio()
                station = station_on(player)
                note(f"Keeping the queue of MPD at {address} filled.")
                is_connected = True
                _tend(player, station, reporter)
        except UnreachableError as error:
            if is_connected:
                note(f"Waiting for MPD to come back; {error}.")
            is_connected = False
            time.sleep(_RETRY_SECONDS)


def _tend(player: Player, station: Station, reporter: Reporter) -> None:
    needs_survey = True
    while True:
        try:
            with database_errors():
                if needs_survey:
                    station.survey()
                    needs_survey = False
                station.tend()
        except PlayerError:
            raise
        except UserError as error:  # An import may lock the library, or replace the seeds.
            reporter.warn(f"Trying again until this passes: {error}.")
            time.sleep(_RETRY_SECONDS)
        else:
            needs_survey = "database" in player.wait()
