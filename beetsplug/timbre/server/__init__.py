"""An HTTP server that stands in front of a Subsonic server, and adds similar music by sound.

routes -> subsonic, audiomuse (the calls) -> finder -> the service; or routes -> proxy.
"""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from aiohttp import web
from beets.ui import UserError
from yarl import URL

from beetsplug.timbre.server.pairing import Pairings
from beetsplug.timbre.server.protocol import Credentials
from beetsplug.timbre.server.routes import Routes
from beetsplug.timbre.server.tuning import tune_process
from beetsplug.timbre.server.upstream import LoginError, Upstream, cause_of
from beetsplug.timbre.service import Service
from beetsplug.timbre.settings import ServeSettings

_POLL_SECONDS = 2
_IDLE_LIFETIME_SECONDS = 3_600  # Of a listing, while no calls come in.
_SHUTDOWN_SECONDS = 0.2
_MAX_URL_BYTES = 2**16  # Apps save the play queue by GET, with an id for each song.


def serve(service: Service, tell: Callable[[str], None]) -> None:
    """Answer until Ctrl-C or SIGTERM. `tell` is given each line of the log."""
    _check(service.settings.serve)
    tune_process()
    service.excluded()
    service.index.space()
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(_run_until_signal(service, tell))


async def _run_until_signal(service: Service, tell: Callable[[str], None]) -> None:
    running = asyncio.create_task(run(service, tell))
    with suppress(NotImplementedError):  # Windows has no SIGTERM.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
    await running


async def run(service: Service, tell: Callable[[str], None]) -> None:
    """Answer until cancelled."""
    settings = service.settings.serve
    assert settings.upstream
    account = (
        Credentials.of_account(settings.user, settings.password or "") if settings.user else None
    )
    async with AsyncExitStack() as stack:
        upstream = Upstream(settings.upstream)
        stack.push_async_callback(upstream.close)
        pairings = Pairings(service, upstream, account, tell)
        runner = _runner(Routes(service, pairings, tell).application())
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        tell(f"Listening on {await _listen(runner, settings)}, in front of {settings.upstream}")
        await (_follow(service, pairings, account) if account else asyncio.Event().wait())


def _check(settings: ServeSettings) -> None:
    if not settings.upstream:
        raise UserError("set timbre.serve.upstream to the address of your Subsonic server")
    try:
        URL(settings.upstream)
    except ValueError:
        raise UserError("the setting timbre.serve.upstream has no valid host and port") from None
    if (settings.user or settings.token) and not (settings.user and settings.password):
        why = ", which the calls with the token need" if settings.token else ""
        raise UserError(f"set both timbre.serve.user and timbre.serve.password{why}")


def _runner(application: web.Application) -> web.AppRunner:
    # aiohttp would log URLs and malformed requests, and with them passwords.
    silent = logging.Logger("silent", logging.CRITICAL + 1)
    return web.AppRunner(
        application,
        logger=silent,
        access_log=None,
        handler_cancellation=True,
        max_line_size=_MAX_URL_BYTES,
        shutdown_timeout=_SHUTDOWN_SECONDS,
    )


async def _listen(runner: web.AppRunner, settings: ServeSettings) -> str:
    try:
        await web.TCPSite(runner, settings.host, settings.port).start()
    except OSError as error:
        cause = cause_of(error)
        raise UserError(f"cannot listen on {settings.host}:{settings.port}: {cause}") from None
    host, port, *_ = runner.addresses[0]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


async def _follow(service: Service, pairings: Pairings, account: Credentials) -> None:
    """Keep the account's pairing up to date, so that a call seldom has to wait for it."""
    follower = pairings.of(account)
    while True:
        with suppress(UserError):  # A locked library is asked again.
            version = await asyncio.to_thread(service.store.version)
            follower.update(account, version, _IDLE_LIFETIME_SECONDS)
        await follower.settle(None)
        if isinstance(follower.error, LoginError) and not follower.pairing:
            raise UserError("the Subsonic server refuses timbre.serve.user or its password")
        await asyncio.sleep(_POLL_SECONDS)
