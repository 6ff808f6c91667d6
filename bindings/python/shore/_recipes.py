"""Recipes, which the library reads: ready lists of steps with parameters."""

import os
from ctypes import c_char_p
from typing import Any

from ._library import Report, failure, library, take_report
from ._options import Options, encode_options


def _report(options: Options) -> Report:
    def call(text: c_char_p) -> None:
        if status := library.shore_manage(None, b"recipes", None, text, encode_options(options)):
            raise failure(status)

    return take_report(call)


def recipes() -> dict[str, dict[str, Any]]:
    """Those that are installed or on $SHORE_RECIPE_PATH, by name."""
    return _report({})


def recipe(name: str | os.PathLike[str], /, **parameters: object) -> list[dict[str, Any]]:
    """The steps of a recipe or of its file, for the option `process`."""
    return list(_report({"name": os.fspath(name), "parameters": parameters})["process"])
