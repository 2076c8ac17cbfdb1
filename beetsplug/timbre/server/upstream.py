"""Calling the user's Subsonic server, which is the only host that is ever contacted."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from beetsplug.timbre.server.protocol import FORM, ROOT, Code, Credentials, Json, SubsonicError

SILENCE_SECONDS = 15
CALL_SECONDS = 60
# Marks our requests, so that one which a reverse proxy sends back to us is recognised.
VIA = "1.1 beets-timbre"

_CALLS_AT_ONCE = 8
_POSTED = {"Content-Type": FORM}
_MAX_ANSWER_BYTES = 16 * 2**20
_LOGIN_CODES = {20, 30, 40, 41, 42, 43, 44}
_KEEP_ALIVE_SECONDS = 1  # Shorter than servers', so that they close no connection as it is reused.
_REDIRECTS = range(300, 400)


class UpstreamError(SubsonicError):
    """The upstream is down, slow, or not speaking Subsonic."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the Subsonic server {cause}")


class LoginError(SubsonicError):
    """The upstream's own words are not passed on, because they might quote the credentials."""

    def __init__(self, code: int) -> None:
        super().__init__(f"the Subsonic server refuses the login (error {code})", code)


class Upstream:
    def __init__(self, address: str) -> None:
        self._base = str(URL(address.rstrip("/").removesuffix("/rest")) / "rest")
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._session = aiohttp.ClientSession(
            # There is no limit, since a stream holds its connection for minutes.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),  # One caller's session must not serve the next.
            timeout=aiohttp.ClientTimeout(connect=SILENCE_SECONDS, sock_read=SILENCE_SECONDS),
            auto_decompress=False,
            skip_auto_headers=["Accept-Encoding", "Content-Type"],
            headers={"Via": VIA},
        )

    async def close(self) -> None:
        await self._session.close()

    @asynccontextmanager
    async def send(
        self, method: str, name: str, query: str, headers: Mapping[str, str], body: bytes | None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """The response to one request under /rest/. The query is already encoded."""
        url = URL(f"{self._base}/{name}?{query}", encoded=True)
        with _as_upstream_errors():
            async with self._session.request(
                method, url, headers=headers, data=body, allow_redirects=False
            ) as response:
                yield response

    async def call(self, credentials: Credentials, name: str, **parameters: Any) -> Json | None:
        """The content of a good answer, or None if the upstream has no such thing for the caller.

        Raises LoginError or UpstreamError.
        """
        form = f"{credentials.form}&f=json&{urlencode(parameters)}"
        headers = {"Authorization": credentials.authorization} if credentials.authorization else {}
        if credentials.by_post:
            sending = self.send("POST", f"{name}.view", "", headers | _POSTED, form.encode())
        else:
            sending = self.send("GET", f"{name}.view", form, headers, None)
        body = bytearray()
        with _as_upstream_errors():
            async with self._calls, asyncio.timeout(CALL_SECONDS), sending as response:
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > _MAX_ANSWER_BYTES:
                        raise UpstreamError("sent an answer that is too long")
        return _content(response.status, body)


def cause_of(error: OSError) -> str | None:
    """The system's words for a socket's error, which asyncio replaces with its own."""
    return os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror


def _content(status: int, body: bytearray) -> Json | None:
    try:
        content = json.loads(body)[ROOT]
        if content["status"] == "ok":
            return content
        code = int(content["error"]["code"])
    except (ValueError, LookupError, TypeError):
        if status == HTTPStatus.UNAUTHORIZED:
            raise LoginError(Code.WRONG_LOGIN) from None
        if status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return None
        what = "a redirect, which is not followed" if status in _REDIRECTS else "no Subsonic answer"
        raise UpstreamError(f"sent {what} (HTTP {status})") from None
    if code in _LOGIN_CODES:
        raise LoginError(code)
    if code == Code.GENERIC and status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise UpstreamError(f"has failed (HTTP {status})")
    return None


@contextmanager
def _as_upstream_errors() -> Iterator[None]:
    """aiohttp's own messages may quote the URL, with a password in it."""
    try:
        yield
    except TimeoutError:
        raise UpstreamError("did not answer in time") from None
    except aiohttp.ClientSSLError:
        raise UpstreamError("cannot be reached: its certificate or TLS is not valid") from None
    except aiohttp.ClientConnectorError as error:
        raise UpstreamError(f"cannot be reached: {cause_of(error)}") from None
    except aiohttp.ClientError:
        raise UpstreamError("broke off its answer") from None
