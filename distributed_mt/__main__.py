"""`python -m distributed_mt` is the `dmt` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
