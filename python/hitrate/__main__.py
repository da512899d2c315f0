"""`python -m hitrate`."""

import sys

from hitrate.cli import main

if __name__ == "__main__":
    sys.exit(main())
