"""Accepting flagged music."""

import pytest

from beetsplug.timbre.demo.music import write_album

REVIEW_PATHS = {"novel:true": "Review/$album/$title", "default": "$albumartist/$album/$title"}


def flags(beet):
    tracks, albums = beet.attribute("novel"), beet.attribute("album_novel", "album")
    return "".join(tracks[id_] for id_ in sorted(tracks)), "".join(albums.values())


def test_accepting_moves_the_whole_album_and_can_be_undone(flagged):
    flagged.configure(paths=REVIEW_PATHS)
    flagged("move", "ambient")
    review = flagged.directory / "Review"
    assert len(list(review.rglob("*.flac"))) == 4

    flagged("novel", "--accept", "title:Ambient Song 8.1.2")
    assert flags(flagged) == ("0000", "0")
    assert not review.exists()
    assert len(list(flagged.directory.glob("Ambient Band 8/Ambient 8.1/*.flac"))) == 4
    flagged("novel", "--rescan")
    assert flags(flagged) == ("0000", "0")

    flagged("novel", "--unaccept", "-a", "ambient")
    assert flags(flagged) == ("1111", "1")
    assert len(list(review.rglob("*.flac"))) == 4
    flagged("novel", "--accept", "--nomove", "ambient")
    assert len(list(review.rglob("*.flac"))) == 4


def test_without_a_query_it_asks_first(flagged):
    assert "Accept 1 album" in flagged("novel", "--accept", stdin="n\n").stdout
    flagged.error("novel", "--accept", "")
    assert flags(flagged) == ("1111", "1")
    flagged("novel", "--accept", stdin="y\n")
    assert flags(flagged) == ("0000", "0")
    flagged("novel", "--unaccept", "--yes")
    assert flags(flagged) == ("1111", "1")


def test_the_next_album_in_an_accepted_style_scores_lower(flagged, tmp_path):
    following = write_album(tmp_path, "ambient", 9)
    [before] = flagged.json("novel", "-a", "--all", "--files", following)
    flagged("novel", "--accept", "ambient")
    [after] = flagged.json("novel", "-a", "--all", "--files", following)
    assert before["genre"] != after["genre"] == "Ambient"
    assert after["score"] < before["score"] / 2
    assert after["novelty"] <= before["novelty"]


def test_flagged_music_that_has_become_familiar_is_told_so(flagged):
    usual = flagged.json("novel", "--all")[-1]["id"]
    flagged.sql("UPDATE items SET album_id = NULL WHERE id = ?", usual)
    flag = "INSERT INTO item_attributes VALUES (NULL, ?1, 'novel', 1), (NULL, ?1, 'novelty', 1)"
    flagged.sql(flag, usual)
    assert "1 singleton, which -a leaves out" in flagged("novel", "-a").stderr
    assert "novelty of 1 track is far from today's" in flagged("novel").stderr
    flagged("novel", "--rescan")
    result = flagged("novel", f"id:{usual}")
    assert "[fits " in result.stdout
    assert result.stderr.endswith("`beet novel --accept --fitting` accepts them.\n")

    assert "Accepted 1 singleton" in flagged("novel", "--accept", "--fitting", "-y").stderr
    assert len(flagged.lines("novel")) == 4
    assert "--fitting" not in flagged("novel").stderr
    assert "Nothing in the inbox has" in flagged("novel", "--accept", "--fitting").stderr


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("novel=false", ("0000", "0")),
        ("-a novel=false", ("0000", "0")),
        ("-a album_novel=false", ("0000", "0")),
        ("-a album_novel!", ("", "")),
        ("novel!", ("", "")),
        ("-a -I album_novel=false", ("0000", "0")),
        ("track:1 novel=false", ("0111", "1")),
    ],
)
def test_editing_either_flag_by_hand_keeps_both_in_step(flagged, edit, expected):
    flagged.configure(paths=REVIEW_PATHS)
    flagged("move", "ambient")
    flagged("modify", "-yW", "ambient", *edit.split())
    assert flags(flagged) == expected
    assert not flagged.attribute("album_novel")
    assert not flagged.attribute("novel", "album")
    assert len(list(flagged.directory.glob("Review/*/*"))) == expected[0].count("1")
    assert len(flagged.lines("novel", "-a")) == expected[1].count("1")


def test_an_editor_that_shows_all_fields_changes_only_what_was_edited(flagged):
    flagged.configure(plugins=["timbre", "edit"])
    for old, new, expected in ("true", "false", "0"), ("false", "true", "1"):
        flagged.env["EDITOR"] = f"sed -i.old 's/^novel: {old}/novel: {new}/'"
        flagged.env["VISUAL"], flagged.env["TMPDIR"] = flagged.env["EDITOR"], str(flagged.home)
        flagged("edit", "--all", "ambient", stdin="a\n")
        assert flags(flagged) == (expected * 4, expected)
    assert not flagged.attribute("album_novelty")


def test_tracks_that_were_accepted_by_hand_stay_so_until_the_album_is_flagged(flagged):
    flagged.sql("UPDATE item_attributes SET value = 0 WHERE key = 'novel'")
    flagged("modify", "-yWa", "ambient", "year=2001")
    assert flags(flagged) == ("0000", "0")
    flagged("modify", "-yWa", "ambient", "album_novel=true")
    assert flags(flagged) == ("1111", "1")


def test_flags_that_cannot_be_stored_do_not_stop_a_removal(flagged):
    flagged.sql("UPDATE item_attributes SET value = 0 WHERE key = 'novel' AND entity_id < 228")
    refuse = "BEGIN SELECT raise(ABORT, 'refused'); END"
    flagged.sql(f"CREATE TRIGGER refuse BEFORE INSERT ON album_attributes {refuse}")
    file = flagged.paths()[228]
    assert "may differ: refused" in flagged("remove", "-df", "id:228").stderr
    assert not file.exists()


def test_untagged_music_is_named_by_its_place(flagged):
    flagged.sql("UPDATE items SET artist = '', title = '', album = ''")
    flagged.sql("UPDATE albums SET albumartist = '', album = ''")
    folder = flagged.paths()[228].parent
    assert f"  {folder}  [" in flagged("novel", "-a").stdout
    assert f"  {flagged.paths()[228]}  [" in flagged("novel").stdout
    assert flagged.lines("novel", "--accept", "-yM") == [str(folder)]


def test_an_album_whose_tracks_were_unflagged_by_hand_can_be_accepted(flagged):
    flagged.sql("UPDATE item_attributes SET value = 0 WHERE key = 'novel'")
    flagged("novel", "--accept", "ambient")
    assert flags(flagged) == ("0000", "0")


def test_music_outside_the_inbox_is_accepted_only_with_all(stocked):
    stocked.sql("UPDATE items SET album_id = NULL WHERE id = 1")
    assert "add --all" in stocked("novel", "--accept", "id:1").stderr
    assert "nothing matches" in stocked.error("novel", "--accept", "id:999")
    assert flags(stocked) == ("", "")
    assert "1 singleton" in stocked("novel", "--accept", "--all", "-M", "id:1").stderr
    assert stocked.attribute("novel") == {1: "0"}
