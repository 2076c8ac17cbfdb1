"""Run the demo or the tests from a checkout, installing what they need into .venv.

python3 run.py demo [FOLDER]
python3 run.py test [PYTEST ARGUMENTS]
python3 run.py lint
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
# Each task's extras, and the modules that it runs.
TASKS = {
    "demo": ("", ["beetsplug.timbre.demo"]),
    "test": ("[test]", ["pytest --numprocesses auto --dist worksteal"]),
    "lint": ("[lint]", ["ruff check", "ruff format --check", "mypy"]),
}


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS:
        sys.exit(__doc__)
    extras, commands = TASKS[task]
    if not ENVIRONMENT.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing into {ENVIRONMENT}", file=sys.stderr)
    python("pip", "install", "--quiet", "--editable", f"{ROOT}{extras}")
    if task != "demo":
        os.chdir(ROOT)
    for command in commands:
        python(*command.split(), *arguments)


def python(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, "-m", *arguments]):
        sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
