"""`beet timbre-eval`: the papers' experiments on the user's own library."""

from optparse import Values

from beets.library import Library
from beets.ui import Subcommand, UserError

from beetsplug.timbre import settings

SAMPLE = 1_000
MIXTURE_SAMPLE = 300
COMPLEXITY_SAMPLE = 100
# The likelihood distance is taken between all pairs, so its time grows with the square.
MAX_SAMPLE = 5_000
_NOT_FOR_COMPLEXITY = "mixture", "distance", "folds", "output"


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
    evaluate.func = _run
    return evaluate


def _run(lib: Library, options: Values, arguments: list[str]) -> None:
    _check(options)
    from beetsplug.timbre.evaluation.experiments import run_balkema, run_flexer
    from beetsplug.timbre.storage import database_errors
    from mixcore.errors import TooFewTracksError

    usual = (
        COMPLEXITY_SAMPLE if options.complexity else MIXTURE_SAMPLE if options.mixture else SAMPLE
    )
    options.ensure_value("sample", usual)
    run = run_balkema if options.complexity else run_flexer
    try:
        with database_errors():
            run(lib, arguments, options, settings.load())
    except TooFewTracksError as error:
        raise UserError(str(error)) from None


def _check(options: Values) -> None:
    if options.sample is not None and not 3 <= options.sample <= MAX_SAMPLE:
        raise UserError(f"--sample must be from 3 to {MAX_SAMPLE}")
    if options.folds is not None and not 2 <= options.folds <= 20:
        raise UserError("--folds must be from 2 to 20")
    if options.mixture and options.distance == "default":
        raise UserError("--mixture compares by the likelihood, not by --distance default")
    for name in _NOT_FOR_COMPLEXITY:
        if options.complexity and getattr(options, name) is not None:
            raise UserError(f"--complexity does not go with --{name}")
