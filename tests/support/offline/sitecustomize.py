"""Loaded by every Python that a test starts: using the network is an error."""

import sys


def _refuse_network(event, arguments):
    if event == "socket.getaddrinfo" or (
        event == "socket.connect" and isinstance(arguments[1], tuple)
    ):
        raise RuntimeError("tests must not use the network")


sys.addaudithook(_refuse_network)
