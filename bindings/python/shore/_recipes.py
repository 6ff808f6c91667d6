"""Recipes, which the library reads: ready lists of steps with parameters."""

import json
import os
from ctypes import c_char_p
from typing import Any

from ._library import failure, library
from ._options import Options, encode_options


def _report(options: Options) -> dict[str, Any]:
    text = c_char_p()
    if status := library.shore_manage(None, b"recipes", None, text, encode_options(options)):
        raise failure(status)
    try:
        return dict(json.loads(text.value or b""))
    finally:
        library.shore_free(text)


def recipes() -> dict[str, dict[str, Any]]:
    """Those that are installed or on $SHORE_RECIPE_PATH, by name."""
    return _report({})


def recipe(name: str | os.PathLike[str], /, **parameters: object) -> list[dict[str, Any]]:
    """The steps of a recipe or of its file, for the option `process`."""
    return list(_report({"name": os.fspath(name), "parameters": parameters})["process"])
