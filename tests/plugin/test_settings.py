import dataclasses

import confuse
import pytest
from beets.ui import UserError

from beetsplug.timbre import settings
from beetsplug.timbre.demo.music import write_album


@pytest.fixture
def load(monkeypatch):
    def load(section):
        root = confuse.RootView([confuse.ConfigSource({"timbre": section})])
        monkeypatch.setattr(settings, "config", root)
        return settings.load()

    return load


def test_the_defaults_are_valid(load):
    loaded = load(settings.DEFAULTS)
    assert dataclasses.asdict(loaded) == settings.DEFAULTS
    assert load({"seconds": "all"}).seconds is None


@pytest.mark.parametrize("key", settings.DEFAULTS)
def test_every_setting_is_checked(load, key):
    with pytest.raises(UserError, match=rf"timbre\.{key} (must be|in the configuration must)"):
        load({key: ["a", "list"]})


@pytest.mark.parametrize("key", settings.DEFAULTS["serve"])
def test_every_setting_of_the_server_is_checked(load, key):
    with pytest.raises(UserError, match=rf"timbre\.serve\.{key} must be"):
        load({"serve": {key: ["a", "list"]}})


@pytest.mark.parametrize(
    "serve", [{"password": 7355}, {"token": ["7355"]}, {"upstream": "http://me:7355@host"}, "7355"]
)
def test_an_error_shows_no_secret(load, serve):
    with pytest.raises(UserError, match=r"timbre\.serve") as raised:
        load({"serve": serve})
    assert "7355" not in str(raised.value)


def test_beet_config_shows_no_secret(beet):
    beet.configure(timbre={"serve": {"user": "ann", "password": "sesame", "token": "ticket"}})
    shown = beet("config").stdout
    assert "user: ann" in shown
    assert "sesame" not in shown
    assert "ticket" not in shown


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("auto", "maybe"),
        ("threads", -1),
        ("threads", True),
        ("threads", 1.5),
        ("seconds", 0),
        ("seconds", "most"),
        ("seconds", float("inf")),
        ("timeout", None),
        ("false_alarms", 5),
        ("false_alarms", "5%"),
        ("false_alarms", float("nan")),
        ("on_novel", "skip"),
        ("playlist_length", 0),
    ],
)
def test_a_wrong_value_is_refused(load, key, value):
    with pytest.raises(UserError, match=rf"timbre\.{key} must be"):
        load({key: value})


def test_a_wrong_value_stops_only_the_plugin(beet, tmp_path):
    beet.configure(timbre={"threads": "many"})
    (line,) = beet.error("timbre").splitlines()
    assert "timbre.threads" in line

    imported = beet("import", "-A", write_album(tmp_path, "rock", tracks=1))
    assert imported.stderr.count("timbre.threads") == 1
    listed = beet("ls")
    assert (listed.stdout.count("\n"), listed.stderr) == (1, "")


def test_a_section_that_is_no_mapping_stops_only_the_plugin(beet):
    beet.configure(timbre=True)
    assert "timbre" in beet("version").stdout
    assert "key: value" in beet.error("timbre")


def test_an_empty_section_means_the_defaults(beet):
    beet.configure(timbre=None)
    assert "empty" in beet("timbre").stderr
