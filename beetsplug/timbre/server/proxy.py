"""Passing a request on to the upstream, and streaming its answer back unchanged."""

from aiohttp import web

from beetsplug.timbre.server.upstream import Upstream, UpstreamError

# No other header is passed on: a server may trust one such as Remote-User from our address.
_REQUEST_HEADERS = (
    *("Accept", "Accept-Encoding", "Accept-Language", "Authorization", "Content-Type", "Cookie"),
    *("Range", "If-Range", "If-Match", "If-None-Match", "If-Modified-Since", "Cache-Control"),
    *("Origin", "Access-Control-Request-Headers", "Access-Control-Request-Method", "User-Agent"),
)
# These belong to one connection (RFC 9110, 7.6.1).
_HOP_HEADERS = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}


async def pass_through(upstream: Upstream, request: web.Request) -> web.StreamResponse:
    """Raises UpstreamError if the answer does not begin."""
    headers = {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers}
    headers["X-Forwarded-For"] = request.remote or ""
    name, query = request.match_info["name"], request.rel_url.raw_query_string
    body = await request.read() or None
    response = web.StreamResponse()
    try:
        async with upstream.send(request.method, name, query, headers, body) as answer:
            response.set_status(answer.status)
            kept = [pair for pair in answer.headers.items() if pair[0].lower() not in _HOP_HEADERS]
            response.headers.extend(kept)
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
    except (UpstreamError, ConnectionError):
        if not response.prepared:
            raise
        # Only a broken connection tells the player that it has not had the whole file.
        if request.transport:
            request.transport.close()
    return response
