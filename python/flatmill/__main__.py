"""The `flatmill` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only take a note, which nothing reads while the command runs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["flatmill", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
