"""Who is let in, and where each request goes."""

import asyncio
import hmac
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from traceback import extract_tb

from aiohttp import web

from beetsplug.timbre.server import audiomuse, protocol, subsonic
from beetsplug.timbre.server.finder import Finder, UnknownMusicError
from beetsplug.timbre.server.pairing import Pairings
from beetsplug.timbre.server.protocol import Credentials, RequestError, SubsonicError
from beetsplug.timbre.server.proxy import pass_through
from beetsplug.timbre.server.upstream import VIA, UpstreamError
from beetsplug.timbre.service import Service

MAX_REQUEST_BYTES = 2**20  # Enough for a playlist of 20,000 songs.
DEADLINE_SECONDS = 20

# No part starts with a dot or holds an escape, so no path leads out of /rest/.
_PART = "[A-Za-z0-9_][A-Za-z0-9_.-]*"
_WORKERS = 2  # So that one long list does not hold up all the others.


class Routes:
    def __init__(self, service: Service, pairings: Pairings, tell: Callable[[str], None]) -> None:
        self._service, self._pairings, self._tell = service, pairings, tell
        self._workers = ThreadPoolExecutor(_WORKERS)

    def application(self) -> web.Application:
        application = web.Application(client_max_size=MAX_REQUEST_BYTES)
        application.router.add_route("*", f"/rest/{{name:{_PART}(/{_PART})*}}", self._rest)
        if self._service.settings.serve.token:
            application.router.add_get(f"/api/{{name:{'|'.join(audiomuse.CALLS)}}}", self._api)
        return application

    async def _rest(self, request: web.Request) -> web.StreamResponse:
        upstream, parameters = self._pairings.upstream, await protocol.parameters_of(request)
        name = request.match_info["name"].removesuffix(".view")
        caller = Credentials.of_caller(request, parameters)
        try:
            if VIA in request.headers.get("Via", ""):
                raise SubsonicError("timbre.serve.upstream leads back to beet timbre-serve")
            if request.method in ("GET", "POST"):
                async with self._guarded():
                    content = await self._own_answer(name, caller, parameters)
                if content:
                    return protocol.answer(parameters, subsonic.identified(content))
            return await pass_through(upstream, request)
        except SubsonicError as error:
            return protocol.failure(parameters, error)

    async def _own_answer(
        self, name: str, caller: Credentials, parameters: dict[str, str]
    ) -> protocol.Json | None:
        """None if the upstream's answer stands."""
        if name == "getOpenSubsonicExtensions":
            return await subsonic.extensions(self._pairings.upstream, caller)
        if name not in subsonic.CALLS:
            return None
        finder = Finder(self._service, self._workers, self._pairings, caller)
        try:
            return await subsonic.CALLS[name](finder, parameters) | finder.envelope
        except UnknownMusicError:
            return None

    async def _api(self, request: web.Request) -> web.Response:
        shown = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(shown, f"Bearer {self._service.settings.serve.token}".encode()):
            return _api_error(401, "the token is missing or wrong")
        assert self._pairings.account
        finder = Finder(self._service, self._workers, self._pairings, self._pairings.account)
        call = audiomuse.CALLS[request.match_info["name"]]
        try:
            async with self._guarded():
                return web.json_response(await call(finder, request.query))
        except UnknownMusicError:
            return _api_error(404, "that music is not in beets' library, or has no model")
        except RequestError as error:
            return _api_error(400, str(error))
        except SubsonicError as error:
            return _api_error(502, str(error))

    @asynccontextmanager
    async def _guarded(self) -> AsyncIterator[None]:
        """Whatever happens within, the caller gets an answer in time."""
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                yield
        except (SubsonicError, UnknownMusicError):
            raise
        except TimeoutError:
            raise UpstreamError("did not answer in time") from None
        except Exception as error:  # Its message might quote a request, so only its place is told.
            place = extract_tb(error.__traceback__)[-1]
            name = type(error).__name__
            self._tell(f"timbre: unexpected {name} at {place.filename}:{place.lineno}")
            raise SubsonicError("beet timbre-serve has failed; see its log") from None


def _api_error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
