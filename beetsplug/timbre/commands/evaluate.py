"""`beet timbre-eval`: the papers' experiments on the user's own library."""

from optparse import Values
from pathlib import Path

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre.commands.common import (
    add_examples,
    check_output,
    open_service,
    refuse_together,
    write_output,
)
from beetsplug.timbre.console import note

SAMPLE = 1_000
MIXTURE_SAMPLE = 300
COMPLEXITY_SAMPLE = 100
# The likelihood distance is taken between all pairs, so its time grows with the square.
MAX_SAMPLE = 5_000
_REQUESTED = "mixture", "distance", "folds"


def command() -> Subcommand:
    evaluate = Subcommand("timbre-eval", help="run the papers' experiments on your library")
    evaluate.parser.usage = "%prog [options] [QUERY]"
    add = evaluate.parser.add_option
    add(
        "-n",
        "--sample",
        type="int",
        metavar="N",
        help=f"use at most N tracks (default {SAMPLE}; {MIXTURE_SAMPLE} with --mixture, "
        f"{COMPLEXITY_SAMPLE} with --complexity)",
    )
    add("--folds", type="int", metavar="N", help="folds of the cross-validation (default 10)")
    add(
        "--distance",
        choices=["likelihood", "default"],
        help="the distance under Flexer's rules: likelihood (as in the paper), or default",
    )
    add(
        "--mixture",
        choices=["figueiredo", "em"],
        help="also fit this mixture to each file, and compare it: figueiredo or em",
    )
    add("-o", "--output", metavar="FILE", help="draw the ROC curves to a .png, .svg or .pdf file")
    add("--complexity", action="store_true", help="run Balkema's study of component counts instead")
    add("--json", action="store_true", help="print one JSON object per line")
    add_examples(
        evaluate,
        ("beet timbre-eval -o roc.png", "see how well each rule tells your genres apart"),
        ("beet timbre-eval --complexity", "compare BSAS's component counts with the best ones"),
    )
    evaluate.func = _run
    return evaluate


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    _check(options)
    from beetsplug.timbre.commands import evaluation_report as report
    from beetsplug.timbre.service import evaluation

    usual = MIXTURE_SAMPLE if options.mixture else SAMPLE
    size = options.sample or (COMPLEXITY_SAMPLE if options.complexity else usual)
    given = {name: value for name in _REQUESTED if (value := getattr(options, name))}
    request = evaluation.Request(arguments, size, **given)
    picture = None if options.output is None else _checked_picture(options.output)
    with open_service(lib) as service:
        if options.complexity:
            return report.print_study(evaluation.balkema(service, request), as_json=options.json)
        results = evaluation.flexer(service, request)
    if not any("artist" in result.rates for result in results):
        note("There are too few artists to split by artist.")
    report.print_results(results, service.settings.false_alarms, as_json=options.json)
    if picture:
        write_output(picture, report.draw_curves(results, picture.suffix[1:].lower()))
        note(f"Drew the ROC curves to {picture}")
    return None


def _checked_picture(name: str) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"cannot draw to {name}: the name must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise UserError(f"cannot draw to {name}: there is no folder {path.parent}")
    check_output(path, "such a picture", [path.suffix.lower()])
    return path


def _check(options: Values) -> None:
    if options.sample is not None and not 3 <= options.sample <= MAX_SAMPLE:
        raise UserError(f"--sample must be from 3 to {MAX_SAMPLE}")
    if options.folds is not None and not 2 <= options.folds <= 20:
        raise UserError("--folds must be from 2 to 20")
    if options.mixture and options.distance == "default":
        raise UserError("--mixture compares by the likelihood, not by --distance default")
    refuse_together(options, "complexity", [*_REQUESTED, "output"])
