"""The real `beet`, as a subprocess, in a throwaway BEETSDIR."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml

SUPPORT = Path(__file__).parent
TIME_LIMIT = 300


class Beet:
    """`beet("ls", "-a")` gives the finished process, with `.stdout` and `.stderr` as text.

    The configuration, the database and the caches are in `home`, and the music in `directory`.
    Stored paths are relative, so a copy of `home` is a working library.
    """

    def __init__(self, home):
        self.home = Path(home)
        self.directory = self.home / "music"
        self.database = self.home / "library.db"
        self.directory.mkdir(parents=True, exist_ok=True)
        self.config = {
            "directory": str(self.directory),
            "library": str(self.database),
            "plugins": ["timbre"],
            "pluginpath": [str(SUPPORT / "plugins")],
            "create_backup_before_migrations": False,
            "ui": {"color": False},
            "import": {"resume": False},
            "timbre": {"threads": 1},
        }
        self.env = {
            **os.environ,
            "BEETSDIR": str(self.home),
            "XDG_CACHE_HOME": str(self.home / "cache"),
            "XDG_DATA_HOME": str(self.home / "data"),
            "PYTHONPATH": str(SUPPORT / "offline"),
            "PYTHONUTF8": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        # Compiling beets anew for every command would double the tests' time.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.configure()

    def configure(self, sections=None, **more):
        """Merge into the configuration: `configure({"import": {"move": True}}, timbre={...})`."""
        for key, value in {**(sections or {}), **more}.items():
            merge = isinstance(value, dict) and isinstance(self.config.get(key), dict)
            self.config[key] = {**self.config[key], **value} if merge else value
        (self.home / "config.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    def start(self, *arguments, **options):
        """A running `beet`, with pipes. The options are those of Popen."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [sys.executable, "-m", "beets", *(os.fsdecode(_word(word)) for word in arguments)],
            **{"env": self.env, "cwd": self.home, **pipes, **options},
            encoding="utf-8",
            errors="surrogateescape",
        )

    def __call__(self, *arguments, stdin="", status=0, **options):
        """Run to the end. Fails on a traceback, and on another exit status unless that is None."""
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout=TIME_LIMIT)
            finally:
                process.kill()
        told = stdout if stderr is None else stderr
        assert "Traceback" not in told, told
        # An import survives a bug in the plugin, but a test must not.
        assert "timbre: unexpected" not in told or "sabotage" in self.config["plugins"], told
        assert status is None or process.returncode == status, told
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def lines(self, *arguments, **options):
        """The lines of stdout."""
        return self(*arguments, **options).stdout.splitlines()

    def json(self, *arguments, **options):
        """The objects that the command prints when `--json` is added."""
        return [json.loads(line) for line in self.lines(*arguments, "--json", **options)]

    def error(self, *arguments, **options):
        """The stderr of a command that must fail with a UserError."""
        return self(*arguments, status=1, **options).stderr

    def add(self, *folders):
        """Import as is, without analysis. Gives the paths of the library's files, by id."""
        before = self.config["timbre"]
        self.configure(timbre={"auto": False})
        self("import", "-A", *folders)
        self.config["timbre"] = before
        self.configure()
        return self.paths()

    def paths(self):
        rows = self.sql("SELECT id, path FROM items")
        return {id_: self.directory / os.fsdecode(path) for id_, path in rows}

    def sql(self, statement, *values):
        """Read or change the database behind beets' back."""
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def attribute(self, key, table="item"):
        """A flexible attribute's stored text, by item id (or album id, for `table="album"`)."""
        return dict(self.sql(f"SELECT entity_id, value FROM {table}_attributes WHERE key = ?", key))


def _word(argument):
    return str(argument) if isinstance(argument, int | float) else argument


@pytest.fixture
def beet(tmp_path):
    """An empty library with the plugin on."""
    return Beet(tmp_path / "beets")
