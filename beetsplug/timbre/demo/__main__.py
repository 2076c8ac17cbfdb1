import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from beetsplug.timbre.demo.tour import DemoError, tour


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m beetsplug.timbre.demo",
        description="Try the timbre plugin in a throwaway library. Your own is not touched.",
    )
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        help="music to try it on, which is only read (default: synthesise some)",
    )
    folder = parser.parse_args().folder
    try:
        with TemporaryDirectory(prefix="timbre-demo-") as home:
            tour(Path(home), folder)
    except DemoError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
