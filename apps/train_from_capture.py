#!/usr/bin/env python3
"""`rfclass train`, with the CVNN paper's network and split protocol as the defaults."""

import sys

from gnuradio.rfclass.cli.main import main

if __name__ == "__main__":
    # The last --arch wins, so the user's own still does.
    main(["train", "--arch", "cvnn", *sys.argv[1:]])
