"""Cuts a long `wait` into short ones, between which Python handles Ctrl+C and another thread can close the store."""

import contextlib
import numbers
import time
from collections.abc import Callable
from typing import TypeVar

from ._errors import NotFoundError, UnwrittenError
from ._options import Options

_STEP_SECONDS = 0.25

Result = TypeVar("Result")


def patiently(call: Callable[[Options], Result], options: Options, is_early: Callable[[Result], bool]) -> Result:
    """`is_early` tells a result that the call gives only because its wait has ended."""
    seconds = options.get("wait")
    if type(seconds) is bool or not isinstance(seconds, numbers.Real) or not float(seconds) > _STEP_SECONDS:
        return call(options)

    end = time.monotonic() + float(seconds)
    while (left := end - time.monotonic()) > _STEP_SECONDS:
        with contextlib.suppress(NotFoundError, UnwrittenError):
            result = call(options | {"wait": _STEP_SECONDS, "fill": None})
            if not is_early(result):
                return result
    return call(options | {"wait": max(left, 0)})
