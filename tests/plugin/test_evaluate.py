from xml.etree import ElementTree

import pytest
from beets.ui import UserError

from beetsplug.timbre.commands.evaluate import command

QUICK = "timbre-eval", "--folds", 2, "-n", 60


def rates(records, **wanted):
    found = [r for r in records if r["experiment"] == "rejection" and wanted.items() <= r.items()]
    return {record["setting"]: record for record in found}


def test_every_rule_and_split_is_measured_on_untidy_genres(stocked):
    stocked.sql("UPDATE items SET genres = upper(genres) WHERE id % 2")
    stocked.sql("UPDATE items SET genres = '' WHERE id % 50 = 0")
    stocked.configure(timbre={"false_alarms": 0.07})
    records = stocked.json("timbre-eval", "--folds", 3, "-n", 120)
    for split in "track", "artist":
        ratio, knn, ours = (
            rates(records, rule=r, split=split) for r in ("ratio", "knn", "default")
        )
        assert list(ratio) == [5, 3, 2, 1, 0]
        assert list(knn) == [*range(1, 11), 20]
        assert ratio[0]["trials"] == 4 * 3
        assert knn[1]["novel_rejected"] == knn[1]["known_rejected"] == 0
        assert knn[1]["accuracy"] > 0.5
        assert ratio[0]["novel_rejected"] > ratio[0]["known_rejected"]
        assert ours[0.07]["auc"] > 0.7
    neighbors = {r["distance"]: r for r in records if r["experiment"] == "retrieval"}
    assert list(neighbors) == ["likelihood", "default"]
    assert all(found["precision"] > 0.4 and found["tracks"] == 120 for found in neighbors.values())


def test_the_table_and_the_curves(stocked, tmp_path):
    picture = tmp_path / "roc.svg"
    done = stocked(*QUICK, "--distance", "default", "-o", picture)
    for expected in "by artist", "ratio s=2", "knn k=20", "false_alarms=0.05 *", "hubness":
        assert expected in done.stdout
    assert "Likelihood" not in done.stdout
    assert "Sampling 60 of 224 tracks" in done.stderr
    assert ElementTree.parse(picture).getroot().tag.endswith("svg")
    assert "Default distance: knn-reject" in picture.read_text()


@pytest.mark.parametrize(("mixture", "components"), [("em", {30}), ("figueiredo", {1, 1.5, 2, 3})])
def test_another_mixture_is_compared_on_the_same_tracks(stocked, mixture, components):
    stocked.paths()[1].unlink()
    records = stocked.json(*QUICK, "--mixture", mixture, "id:1", ",", "track:4", "album::[123].1$")
    found = {(r["mixture"], r["distance"]): r for r in records if r["experiment"] == "retrieval"}
    assert found[mixture, "likelihood"]["components"] in components
    assert found[mixture, "likelihood"]["tracks"] == found["stored", "likelihood"]["tracks"] == 12
    assert rates(records, mixture=mixture, rule="ratio")


def test_complexity_needs_no_genres_and_names_a_missing_file(stocked):
    stocked.sql("UPDATE items SET genres = ''")
    stocked.configure(timbre={"threads": 2})
    gone = stocked.paths()[2]
    gone.unlink()
    done = stocked("timbre-eval", "--complexity", "id:1..6")
    assert gone.name in done.stderr
    for expected in "of 5 tracks", "BSAS and MFCCs", "Fitted line":
        assert expected in done.stdout
    stocked.configure(timbre={"threads": 1})
    (study,) = stocked.json("timbre-eval", "--complexity", "-n", 4, "id:3..")
    assert study["tracks"] == sum(study["distribution"].values()) == 4
    assert "needs genre tags" in stocked.error("timbre-eval")


def test_a_library_by_one_artist_is_split_by_track_only(stocked):
    stocked.sql("UPDATE items SET artist = 'Alone'")
    done = stocked(*QUICK)
    assert "too few artists" in done.stderr
    assert "by track" in done.stdout
    assert "by artist" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["genres:Rock"], "two genres"),
        (["title:nothing"], "no track matches"),
        (["--complexity", "id:1"], "at least 3"),
        (["-o", "roc.txt"], ".png"),
        (["-o", "nowhere/roc.png"], "no folder"),
    ],
)
def test_a_mistake_gets_one_sentence(stocked, arguments, message):
    (line,) = stocked.error("timbre-eval", *arguments).splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-n 0", "--sample"),
        ("--folds 1", "--folds"),
        ("--complexity --mixture em", "does not go with"),
        ("--mixture em --distance default", "likelihood"),
    ],
)
def test_wrong_options_are_refused_before_any_work(options, message):
    evaluate = command()
    with pytest.raises(UserError, match=message):
        evaluate.func(None, *evaluate.parse_args(options.split()))


def test_an_empty_library(beet):
    assert "empty" in beet.error("timbre-eval")
