"""The `plonge` command."""

import signal
import sys

from plonge._native import run_command


def main() -> int:
    # Python would hold Ctrl-C back until the command is over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["plonge", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
