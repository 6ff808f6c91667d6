"""Runs workloads of compression, selection and analysis once, and prints each figure as a line of JSON.

usage: processing.py DIRECTORY SHRINK WARM_BYTES "FUNCTION [ARGUMENT...]"...
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compressing import isabela, lossless
from datacubes import datacube
from joins import join
from selecting import split, where
from stencils import stencil
from timing import Figures, time_warm

FUNCTIONS: dict[str, Callable[..., Figures]] = {
    function.__name__: function for function in (lossless, isabela, where, split, datacube, stencil, join)
}

if __name__ == "__main__":
    shrink, warm_size = map(int, sys.argv[2:4])
    for call in sys.argv[4:]:
        name, *arguments = call.split()
        directory = Path(sys.argv[1], call)
        directory.mkdir(parents=True, exist_ok=True)
        for figure in FUNCTIONS[name](directory, shrink, partial(time_warm, directory, warm_size), *arguments):
            print(json.dumps([call, *figure]), flush=True)
