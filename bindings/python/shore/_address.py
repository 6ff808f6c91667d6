"""Spells out where a store is, so that another process, elsewhere and with another environment, opens the same one."""

import os
from pathlib import Path

from ._options import Options

Url = str | os.PathLike[str] | None

_FILES = {"config": "SHORE_CONFIG", "key": "SHORE_KEY", "server_key": "SHORE_SERVER_KEY"}


def anchored(url: Url, options: Options) -> tuple[str | None, Options]:
    """For a store that has just been opened with these. With no URL at all, each process has its user's own store."""
    files = {key: options.get(key) or os.environ.get(variable) for key, variable in _FILES.items()}
    name = os.environ.get("SHORE_URL") if url is None else os.fsdecode(url)
    scheme, separator, path = (name or "").rpartition("://")
    if name and scheme in ("", "ipc"):
        name = scheme + separator + _absolute(path)
    return name or None, options | {key: _absolute(file) for key, file in files.items() if file}


def _absolute(file: str | os.PathLike[str]) -> str:
    """What names no file, such as a key's own digits, stays."""
    return str(Path(file).absolute()) if os.path.lexists(file) else os.fspath(file)
