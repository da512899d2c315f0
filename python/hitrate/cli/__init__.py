"""The `hitrate` command."""

import os
import sys
from collections.abc import Sequence

from hitrate.cli._commands import run
from hitrate.cli._parser import parse
from hitrate.cli._wording import explain

BAD_INPUT = 2
INTERRUPTED = 130
READER_GONE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = parse(argv)
    try:
        return run(options)
    except BrokenPipeError:
        # Python would fail again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_GONE
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        print(f"hitrate: {explain(error)}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
