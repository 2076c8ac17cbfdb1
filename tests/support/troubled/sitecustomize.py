"""Makes workers misbehave when they open certain files, and logs what they do.

The folder in TROUBLE holds `faults`, with lines such as "hang 02.flac", and gets `log`.
"""

import os
import runpy
import signal
import sys
import time
from pathlib import Path

runpy.run_path(str(Path(__file__).parents[1] / "offline" / "sitecustomize.py"))

SIGNALS = {"crash": "SIGSEGV", "bus": "SIGBUS", "kill": "SIGKILL"}


def _log(line):
    with (FOLDER / "log").open("a", errors="surrogateescape") as log:
        print(os.getpid(), line, file=log)


def _on_open(event, arguments):
    if event != "open" or not str(arguments[0]).endswith(".flac"):
        return
    _log(f"open {arguments[0]}")
    if "beets" in sys.modules:
        _log("beets")
    for line in (FOLDER / "faults").read_text().splitlines():
        fault, ending = line.split(maxsplit=1)
        if str(arguments[0]).endswith(ending):
            _log(fault)
            if fault == "hang":
                time.sleep(600)
            elif fault == "bug":
                raise RuntimeError("a bug")
            else:
                os.kill(os.getpid(), getattr(signal, SIGNALS[fault]))


def _slow_down(seconds):
    from mixcore import analysis

    def slowly(blocks):
        for block in blocks:
            _log("block")
            time.sleep(seconds)
            yield block

    listen = analysis.listen
    analysis.listen = lambda blocks, listeners: listen(slowly(blocks), listeners)


if any("mixcore.worker" in word for word in sys.orig_argv):
    FOLDER = Path(os.environ["TROUBLE"])
    _log("start")
    time.sleep(float(os.environ.get("SLOW_START", 0)))
    if "FALSE_START" in os.environ:
        os._exit(3)
    if "SLOW_BLOCKS" in os.environ:
        _slow_down(float(os.environ["SLOW_BLOCKS"]))
    sys.addaudithook(_on_open)
