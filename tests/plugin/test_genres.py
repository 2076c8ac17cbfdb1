"""`beet timbre-genres`."""

from mediafile import MediaFile

from beetsplug.timbre.demo.music import write_album


def retag(beet, album, genres):
    for table in "items", "albums":
        beet.sql(f"UPDATE {table} SET genres = ? WHERE album = ?", genres, album)


def genres_of(beet, album, table="items"):
    return {name for (name,) in beet.sql(f"SELECT genres FROM {table} WHERE album = ?", album)}


def files_of(beet, album):
    paths = beet.paths()
    return [paths[id_] for (id_,) in beet.sql("SELECT id FROM items WHERE album = ?", album)]


def test_albums_get_a_genre_where_one_fits(flagged):
    for album in "Dub 2.1", "Dub 2.2", "Folk 3.1", "Ambient 8.1":
        retag(flagged, album, "")
    flagged.configure(paths={"default": "%if{$genres,$genres,None}/$album/$track"})
    records = {one["path"].rsplit("/")[-1]: one for one in flagged.json("timbre-genres", "-a")}
    assert {album: one["genre"] for album, one in records.items()} == {
        "Dub 2.1": "Dub",
        "Dub 2.2": "Dub",
        "Folk 3.1": "Folk",
        "Ambient 8.1": None,
    }
    assert 0.75 <= records["Dub 2.1"]["confidence"] < 1
    assert records["Dub 2.1"]["tagged"] == []

    refused = flagged("timbre-genres", "-a", "--apply", stdin="n\n")
    assert "Folk Band 3 - Folk 3.1  [Folk]" in refused.stdout
    assert "Really modify, move and write tags?" in refused.stdout
    assert "sure to fit 1 album" in refused.stderr
    assert genres_of(flagged, "Folk 3.1") == {""}

    for path in files_of(flagged, "Folk 3.1"):
        MediaFile(path).delete()
    assert "3 albums" in flagged("timbre-genres", "-a", "--apply", stdin="y\n").stderr
    assert genres_of(flagged, "Folk 3.1") == genres_of(flagged, "Folk 3.1", "albums") == {"Folk"}
    assert genres_of(flagged, "Ambient 8.1") == {""}
    for path in files_of(flagged, "Folk 3.1"):
        assert path.parent == flagged.directory / "Folk" / "Folk 3.1"
        assert MediaFile(path).genres == ["Folk"]


def test_a_wrong_genre_is_replaced_only_with_mismatched(stocked):
    assert "contradicts no genre" in stocked("timbre-genres", "--mismatched").stderr
    retag(stocked, "Rock 1.1", "Folk")
    retag(stocked, "Rock 1.2", "Folk")
    retag(stocked, "Rock 2.1", "Folk; Rock")
    retag(stocked, "Rock 3.1", "Grunge")
    assert "Every track has a genre" in stocked("timbre-genres", "--apply", "-y").stderr
    lines = stocked.lines("timbre-genres", "--mismatched", "-a")
    assert sorted(line[6:] for line in lines) == [
        "Rock Band 1 - Rock 1.1  [Folk -> Rock]",
        "Rock Band 1 - Rock 1.2  [Folk -> Rock]",
    ]
    [record] = stocked.json("timbre-genres", "--mismatched", "title:Rock Song 1.1.2")
    assert (record["genre"], record["tagged"]) == ("Rock", ["Folk"])

    before = [path.read_bytes() for path in files_of(stocked, "Rock 1.1")]
    arguments = "timbre-genres", "--mismatched", "--apply", "-W", "-M", "album:Rock 1.1"
    assert "of 2 tracks" in stocked(*arguments, stdin="s\ny\nn\ny\nq\n").stderr
    assert genres_of(stocked, "Rock 1.1") == {"Rock", "Folk"}
    assert genres_of(stocked, "Rock 1.2") == {"Folk"}
    assert [path.read_bytes() for path in files_of(stocked, "Rock 1.1")] == before


def test_an_album_keeps_the_genre_of_a_track_that_has_no_model(stocked):
    retag(stocked, "Dub 1.1", "")
    [(id_,)] = stocked.sql("SELECT id FROM items WHERE title = 'Dub Song 1.1.1'")
    stocked.sql("UPDATE items SET genres = 'Ska' WHERE id = ?", id_)
    stocked.sql("DELETE FROM item_attributes WHERE entity_id = ?", id_)
    assert "Every album has a genre" in stocked("timbre-genres", "-a", "--apply", "-y").stderr
    titles = stocked.lines("timbre-genres", "-f", "$title")
    assert sorted(titles) == [f"Dub Song 1.1.{track}" for track in (2, 3, 4)]


def test_a_genre_that_is_set_while_the_question_is_open_stays(stocked):
    retag(stocked, "Dub 1.1", "")
    stocked.env["PYTHONUNBUFFERED"] = "1"
    with stocked.start("timbre-genres", "-a", "--apply") as process:
        assert "[Dub]" in process.stdout.readline()
        retag(stocked, "Dub 1.1", "Ska")
        assert "has just been changed" in process.communicate("y\n")[1]
    assert genres_of(stocked, "Dub 1.1") == {"Ska"}


def test_what_cannot_be_done_is_refused(stocked, tmp_path):
    assert "does not go with" in stocked.error("timbre-genres", "--apply", "--json")
    assert "no track matches" in stocked.error("timbre-genres", "title:nothing")
    stocked.add(write_album(tmp_path, "rock", 9, tracks=1, genres=[]))
    assert "run `beet timbre`" in stocked.error("timbre-genres")
    stocked.sql("UPDATE items SET genres = '' WHERE album_id > 4")
    assert "5 or more albums" in stocked.error("timbre-genres")
