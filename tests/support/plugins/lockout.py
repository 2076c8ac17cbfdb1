"""Locks the database from a second connection as soon as beets has opened it."""

import sqlite3

from beets.plugins import BeetsPlugin


class LockoutPlugin(BeetsPlugin):
    def __init__(self):
        super().__init__()
        self.register_listener("library_opened", self.lock)

    def lock(self, lib):
        self.connection = sqlite3.connect(lib.path, isolation_level=None)
        self.connection.execute("BEGIN EXCLUSIVE")
