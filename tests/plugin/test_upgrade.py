"""What users stored with a released version opens, whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

from beetsplug.timbre import fields
from beetsplug.timbre.demo.music import write_track
from mixcore.synth import synthesise

SAMPLE = Path(__file__).parents[1] / "samples" / "library-0.1.0.sql"


def test_a_library_of_the_first_release(beet):
    with closing(sqlite3.connect(beet.database)) as database:
        database.executescript(SAMPLE.read_text(encoding="utf-8"))
    kept = {name: beet.attribute(name) for name in (fields.MODEL, fields.NOVEL)}
    assert len(beet.json("similar", "")) == len(kept[fields.MODEL]) == 16
    assert beet.lines("novel", "-a", "-f", "$album") == ["Ambient 8.1"]
    assert beet.lines("ls", "-a", "-f", "$album", "novel:false") == ["Ambient 9.1"]
    stored = {id_: float(text) for id_, text in beet.attribute(fields.NOVELTY).items()}
    assert {track["id"]: track["novelty"] for track in beet.json("novel", "--all")} == stored

    for id_, title in beet.sql("SELECT id, title FROM items"):
        style, _, numbers = title.lower().split()
        artist, album, track = map(int, numbers.split("."))
        write_track(beet.paths()[id_], synthesise(style, artist, 1000 * album + track))
    assert "16 tracks without tempo" in beet("timbre", "--status").stdout
    assert "0 analysed, 0 failed, 16 completed" in beet("timbre").stderr
    assert {name: beet.attribute(name) for name in kept} == kept
    assert len(beet.attribute(fields.ENERGY)) == len(beet.attribute(fields.SIGNATURE)) == 16
