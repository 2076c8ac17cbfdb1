"""`beet timbre`: model the tracks that lack a current model."""

from optparse import Values
from typing import TYPE_CHECKING

from beets import ui, util
from beets.library import Album, Item, Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import settings
from beetsplug.timbre.commands.common import add_examples, open_service, refuse_together
from beetsplug.timbre.console import note, one_line
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.store.matching import load
from mixcore.errors import WeightsError

if TYPE_CHECKING:
    from beetsplug.timbre.service import Service


def command() -> Subcommand:
    timbre = Subcommand("timbre", help="model and score the tracks that lack a current model")
    timbre.parser.usage = "%prog [options] [QUERY]"
    add = timbre.parser.add_option
    add("-f", "--force", action="store_true", help="analyse again, whatever is stored")
    add("-p", "--pretend", action="store_true", help="list the tracks and change nothing")
    add("-t", "--threads", type="int", metavar="N", help="worker processes (0: all cores)")
    add("-s", "--status", action="store_true", help="count the tracks and list the failures")
    add("--download", action="store_true", help="first fetch the pretrained network (9 MB), once")
    add("--forget", action="store_true", help="remove the plugin's fields, after asking")
    add("-y", "--yes", action="store_true", help="with --forget: do not ask")
    add_examples(
        timbre,
        ("beet timbre --download", "fetch the network, then analyse what needs it"),
        ("beet timbre -f album:Mezzanine", "analyse an album again"),
    )
    timbre.func = _run
    return timbre


def _run(lib: Library, options: Values, query: list[str]) -> None:
    modes = [f"--{mode}" for mode in ("force", "status", "forget") if getattr(options, mode)]
    if len(modes) > 1:
        raise UserError(f"{' and '.join(modes)} cannot be combined")
    refuse_together(options, "download", ["pretend", "status", "forget"])
    if options.threads is not None and not 0 <= options.threads <= settings.MAX_THREADS:
        raise UserError(f"--threads must be from 0 (all cores) to {settings.MAX_THREADS}")
    with open_service(lib, threads=options.threads) as service:
        if options.download:
            _download(service)
        if not (ids := service.matching(query)):
            note("no track matches the query" if query else "the library is empty")
        elif options.status:
            _status(service, ids)
        elif options.forget:
            _forget(service, ids, options)
        else:
            _analyse(service, ids, options)


def _download(service: "Service") -> None:
    from mixcore.network.files import download

    if service.settings.pretrained is not None:
        raise UserError(
            "the setting timbre.pretrained would override the download; remove it first"
        )
    note(f"The pretrained network is in {download()}")


def _analyse(service: "Service", ids: list[int], options: Values) -> None:
    from beetsplug.timbre.service import analysis
    from beetsplug.timbre.service.stored import State
    from mixcore.worker import Origin

    work = analysis.survey(service, ids, force=bool(options.force))
    if options.pretend:
        for item in load(service.store, work.due):
            ui.print_(format(item))
        return note(f"{plural(len(work.due), 'track')} would be analysed or checked")
    try:
        analysis.analyse(service, work)
    except (KeyboardInterrupt, UserError):
        done = work.modelled.total() + work.failed
        note(f"Stopped after {done:,} of {len(work.due):,}; run `beet timbre` to go on.")
        raise
    others = {
        "completed": work.modelled[Origin.COMPLETION],
        "read from tags": work.modelled[Origin.TAG],
        "up to date": work.modelled[Origin.KNOWN] + work.skipped[State.CURRENT],
        "with a model but no file": work.skipped[State.AWAY],
        "left out after an earlier failure": work.skipped[State.FAILED],
    }
    counts = [f"{work.modelled[Origin.ANALYSIS]:,} analysed", f"{work.failed:,} failed"]
    counts += [f"{count:,} {what}" for what, count in others.items() if count]
    note(f"{plural(len(ids), 'track')}: {', '.join(counts)}")
    analysis.score(service, work)
    # A file that is still missing must not fail every nightly run on a healthy library.
    is_routine = work.failed_as_before == work.failed and work.skipped[State.CURRENT]
    if work.failed and not work.modelled and not is_routine:
        raise UserError("no track could be analysed")
    return None


def _status(service: "Service", ids: list[int]) -> None:
    from beetsplug.timbre.service import analysis
    from beetsplug.timbre.service.stored import State

    status = analysis.status(service, ids)
    states = status.states
    modelled = states[State.CURRENT] + states[State.UNCHECKED] + states[State.AWAY]
    ui.print_(
        f"{plural(states.total(), 'track')}: {modelled:,} modelled,"
        f" {states[State.WANTING]:,} not analysed, {states[State.FAILED]:,} failed"
    )
    if count := states[State.UNCHECKED]:
        ui.print_(f"{plural(count, 'file')} changed since the analysis; `beet timbre` checks that")
    if count := states[State.AWAY]:
        ui.print_(f"{plural(count, 'file')} with a model cannot be found")
    if count := status.incomplete:
        ui.print_(f"{plural(count, 'track')} without tempo and energy; `beet timbre` adds them")
    heard = f"it has heard {status.embedded:,} of the tracks"
    ui.print_(f"Pretrained network: {_network_state(service)}; {heard}")
    for track, is_retried in status.failures:
        retry = " (will be tried again)" if is_retried else ""
        ui.print_(one_line(f"{util.displayable_path(track.path)}: {track.error}{retry}"))


def _network_state(service: "Service") -> str:
    from beetsplug.timbre.service.analysis import find_weights

    try:
        if find_weights(service):
            return "on"
    except WeightsError as error:
        return f"off ({error})"
    if service.settings.pretrained is None:
        return "off (`beet timbre --download` turns it on)"
    return "off (`pretrained: no`)"


def _forget(service: "Service", ids: list[int], options: Values) -> None:
    from beetsplug.timbre.service import analysis

    owners = analysis.with_our_fields(service, ids)
    what = f"the models, scores and flags of {plural(len(owners[Item]), 'track')}"
    what += f" and {plural(len(owners[Album]), 'album')}" if owners[Album] else ""
    if not any(owners.values()):
        note("there is nothing to forget")
    elif options.pretend:
        note(f"{what} would be removed")
    elif options.yes or ui.input_yn(f"Really remove {what} (y/n)?", require=True):
        analysis.forget(service, owners)
        note(f"Removed {what}.")
