"""Loaded by every Python that a test starts: reaching any host but this one is an error."""

import sys

_LOOPBACK = "127.0.0.1", "::1", "localhost"


def _refuse_network(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in _LOOPBACK:
        raise RuntimeError("tests must not use the network")


sys.addaudithook(_refuse_network)
